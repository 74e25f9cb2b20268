import type { JSX } from 'preact';
import { Form, TextField } from '../../components/controls.tsx';
import type { ViewProps } from './parts.tsx';
import { RecentUsers } from './recent-users.tsx';
import { useDraft } from './use-draft.ts';
import { UserMemories } from './user-memories.tsx';

export function Memories({ address }: ViewProps): JSX.Element {
  const [user, query] = [address.query.get('user') ?? '', address.query.get('query') ?? ''];
  const [name, words] = [useDraft(user), useDraft(query)];
  return (
    <>
      <Form class="toolbar tier-form" onSubmit={() => address.show({ user: name.text, query: words.text })}>
        <TextField label="User" placeholder="Their id" required {...name.field} />
        <TextField label="Look for" type="search" placeholder="Anything" {...words.field} />
        <button type="submit" class="primary">
          Show
        </button>
      </Form>
      {user ? <UserMemories key={address.round} user={user} query={query} /> : <RecentUsers />}
    </>
  );
}
