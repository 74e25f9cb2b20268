import type { ComponentChildren, JSX } from 'preact';
import { Form, SelectField, TextField } from '../../components/controls.tsx';
import { Loaded } from '../../components/states.tsx';
import { navigate, type Route } from '../../shell/router.ts';
import { useChoices } from './use-choices.ts';
import { useDraft } from './use-draft.ts';

interface InDomainProps {
  route: Route;
  view: string;
  table: string;
  /** Shown while the table has no rows. */
  empty(lookAgain: () => void): ComponentChildren;
  /** `field` lets the user change the domain. */
  children(domain: string, field?: JSX.Element): ComponentChildren;
}

/** Settles which domain a view shows: the one in the address, or else the first that has rows. */
export function InDomain({ route, view, table, empty, children }: InDomainProps): JSX.Element {
  const choices = useChoices<[string]>(
    `SELECT DISTINCT domain FROM ${table} WHERE domain <> 'conversation' ORDER BY domain`,
  );
  const chosen = route.query.get('domain') || undefined;
  const choose = (domain: string): void => navigate('tiers', view, { domain });
  return (
    <Loaded load={choices}>
      {(rows) => {
        if (rows?.length === 0) return empty(choices.reload);
        const known = rows?.map(([name]) => name) ?? [];
        const domain = chosen ?? known[0];
        if (!rows || domain === undefined) {
          return (
            <>
              <DomainForm domain={domain} onChoose={choose} />
              {domain && children(domain)}
            </>
          );
        }
        const options = [...new Set([...known, domain])].map((name) => [name, name] as const);
        return children(domain, <SelectField label="Domain" value={domain} options={options} onChange={choose} />);
      }}
    </Loaded>
  );
}

function DomainForm({ domain, onChoose }: { domain?: string; onChoose(domain: string): void }): JSX.Element {
  const [draft, setDraft] = useDraft(domain);
  return (
    <Form class="toolbar" onSubmit={() => onChoose(draft)}>
      <TextField
        label="Domain"
        placeholder="Its name, as given to load_tier"
        required
        value={draft}
        onChange={setDraft}
      />
      <button type="submit">Open</button>
    </Form>
  );
}
