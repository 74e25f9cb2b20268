import type { JSX } from 'preact';
import { Form, TextField } from '../../components/controls.tsx';
import { Time } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount } from '../../format.ts';
import { href, navigate } from '../../shell/router.ts';
import type { PageProps } from '../../shell/routes.ts';
import { NothingLoaded } from './parts.tsx';
import { useChoices } from './use-choices.ts';
import { useDraft } from './use-draft.ts';
import { UserMemories } from './user-memories.tsx';

const USERS_SQL = `SELECT user_id, count(*) FILTER (WHERE session_id = ''), count(*) FILTER (WHERE session_id <> ''), max(ts)
  FROM warm.records WHERE domain = 'conversation' GROUP BY user_id ORDER BY 4 DESC, 1 LIMIT 200`;
const EXAMPLE = `add_memory user_id=ada content='Prefers metric units'`;

type User = [id: string, facts: number, messages: number, newest: string];

const COLUMNS: Column<User>[] = [
  { title: 'User', cell: ([user]) => <a href={href('tiers', 'memories', { user })}>{user}</a> },
  { title: 'Facts', numeric: true, cell: ([, facts]) => formatCount(facts) },
  { title: 'Messages', numeric: true, cell: ([, , messages]) => formatCount(messages) },
  { title: 'Newest', cell: ([, , , newest]) => <Time value={newest} /> },
];

export function Memories({ route }: PageProps): JSX.Element {
  const [user, query] = [route.query.get('user') ?? '', route.query.get('query') ?? ''];
  const [name, setName] = useDraft(user);
  const [words, setWords] = useDraft(query);
  return (
    <>
      <Form
        class="toolbar tier-form"
        onSubmit={() => navigate('tiers', 'memories', { user: name, query: words.trim() })}
      >
        <TextField label="User" placeholder="A user_id" required value={name} onChange={setName} />
        <TextField label="Look for" type="search" placeholder="Anything" value={words} onChange={setWords} />
        <button type="submit" class="primary">
          Show
        </button>
      </Form>
      {user ? <UserMemories key={user} user={user} query={query} /> : <RecentUsers />}
    </>
  );
}

function RecentUsers(): JSX.Element {
  const users = useChoices<User>(USERS_SQL);
  return (
    <Loaded load={users}>
      {(rows) => {
        if (!rows) return <Empty icon="user" title="Name a user to see what is remembered of them" />;
        if (rows.length > 0) return <Table label="Recent users" columns={COLUMNS} rows={rows} />;
        return (
          <NothingLoaded title="Nobody is remembered yet" icon="user" example={EXAMPLE} lookAgain={users.reload}>
            Agents keep facts with <code>add_memory</code> and chat turns with <code>add_messages</code>. To try it:
          </NothingLoaded>
        );
      }}
    </Loaded>
  );
}
