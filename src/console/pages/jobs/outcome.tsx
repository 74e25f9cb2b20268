import type { JSX } from 'preact';
import type { WriteReply } from '../../../catalog/describe.ts';
import { Note, Warnings } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { href } from '../../shell/router.ts';

/** What any tool's reply comes to, as far as its fields tell. */
export function Outcome({ reply }: { reply: unknown }): JSX.Element {
  const { name, row_count, warnings, insights }: Partial<WriteReply & { insights: string[] }> = Object(reply);
  return (
    <>
      <Note tone="good">
        {name && row_count !== undefined ? (
          <>
            <a href={href('datasets', name)}>{name}</a> now has {formatCount(row_count, 'row')}.
          </>
        ) : (
          ['Done.', ...(insights ?? [])].join(' ')
        )}
      </Note>
      <Warnings warnings={warnings} />
    </>
  );
}
