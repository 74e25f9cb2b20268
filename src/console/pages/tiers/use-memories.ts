import type { HistoryReply } from '../../../tiers/warm/conversation/history.ts';
import type { MemoryRow } from '../../../tiers/warm/conversation/page.ts';
import { type CallOptions, callTool } from '../../api/tools.ts';
import { type Paging, usePaging } from '../../components/pager.tsx';
import { type Load, useFreshLoad } from '../../hooks/use-load.ts';
import { shownStart } from '../datasets/edit/literals.ts';
import { isMatch, type TierReply } from './parts.tsx';

const PAGE_ROWS = { facts: 20, messages: 50 };

interface Search {
  user_id: string;
  query: string;
  only: keyof typeof PAGE_ROWS;
}

interface Position {
  cursor?: string;
  /** How many rows the earlier pages had. */
  offset: number;
}

type Reply = TierReply<MemoryRow, HistoryReply>;

export interface MemoryPages {
  search: Search;
  paging: Paging<Position>;
  load: Load<{ reply: Reply; memories: MemoryRow[]; next?: Position }>;
}

export function useMemories(search: Search): MemoryPages {
  const paging = usePaging<Position>({ offset: 0 });
  const { cursor, offset } = paging.position;
  const load = useFreshLoad(
    async (signal) => {
      const reply = await readPage(search, cursor, { signal });
      const memories = reply.rows_preview.filter(isMatch);
      const following = reply.more_matches === false ? null : reply.next_cursor;
      return { reply, memories, next: following ? { cursor: following, offset: offset + memories.length } : undefined };
    },
    [search, cursor],
  );
  return { search, paging, load };
}

/** The text of a memory that was longer than a reply. */
export async function readWhole(search: Search, memory: MemoryRow, options: CallOptions): Promise<string> {
  let text = shownStart(memory.content);
  for (let cursor = memory.rest_cursor; cursor; ) {
    const { rows_preview, next_cursor } = await readPage(search, cursor, options);
    text += rows_preview[0]?.content ?? '';
    cursor = next_cursor ?? undefined;
  }
  return text;
}

function readPage(search: Search, cursor: string | undefined, options: CallOptions): Promise<Reply> {
  const args = { ...search, cursor, k: PAGE_ROWS[search.only], include_superseded: true };
  return callTool('get_conversation_history', args, options);
}
