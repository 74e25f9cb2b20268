import type { JSX } from 'preact';
import { Time } from '../../components/layout.tsx';
import { describePage, Pager, usePaging } from '../../components/pager.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { useFreshLoad } from '../../hooks/use-load.ts';
import { href } from '../../shell/router.ts';
import { readChoices } from './choices.ts';
import { formatId, NothingLoaded } from './parts.tsx';

const PAGE_ROWS = 50;
const USERS_SQL = `SELECT user_id, count(*) FILTER (WHERE session_id = ''), count(*) FILTER (WHERE session_id <> ''), max(ts)
  FROM warm.records WHERE domain = 'conversation' GROUP BY user_id ORDER BY 4 DESC, 1`;
const EXAMPLE = `add_memory user_id=ada content='Prefers metric units'`;

type User = [id: string, facts: number, messages: number, newest: string];

const COLUMNS: Column<User>[] = [
  { title: 'User', cell: ([user]) => <a href={href('tiers', 'memories', { user })}>{formatId(user)}</a> },
  { title: 'Facts', numeric: true, cell: ([, facts]) => formatCount(facts) },
  { title: 'Messages', numeric: true, cell: ([, , messages]) => formatCount(messages) },
  { title: 'Newest', cell: ([, , , newest]) => <Time value={newest} /> },
];

export function RecentUsers(): JSX.Element {
  const paging = usePaging<{ offset: number; result_id?: string }>({ offset: 0 });
  const { position } = paging;
  const users = useFreshLoad(
    (signal) => readChoices<User>({ sql: USERS_SQL, limit: PAGE_ROWS, ...position }, signal),
    [position],
  );
  return (
    <Loaded load={users}>
      {(page) => {
        if (!page) return <Empty icon="user" title="Name a user to see what is remembered of them" />;
        const { rows, next_offset: offset, result_id } = page;
        if (rows.length === 0) {
          return (
            <NothingLoaded title="Nobody is remembered yet" icon="user" example={EXAMPLE} lookAgain={users.reload}>
              Agents keep facts about their users here, and the turns of their chats. To try it:
            </NothingLoaded>
          );
        }
        return (
          <>
            <Pager
              paging={paging}
              next={offset === undefined ? undefined : { offset, result_id }}
              summary={describePage('user', position.offset, rows.length, offset !== undefined)}
            />
            <Table label="Recent users" columns={COLUMNS} rows={rows} />
          </>
        );
      }}
    </Loaded>
  );
}
