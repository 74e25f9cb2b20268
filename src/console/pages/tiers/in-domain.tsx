import type { ComponentChildren, JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { Form, SelectField, TextField } from '../../components/controls.tsx';
import { Loaded } from '../../components/states.tsx';
import type { Address } from './use-address.ts';
import { useDomains } from './use-domains.ts';
import { useDraft } from './use-draft.ts';

interface InDomainProps {
  address: Address;
  table: string;
  /** Whether to look for new domains while the view is open. */
  watch?: boolean;
  /** Shown while the table has no rows. */
  empty(lookAgain: () => void): ComponentChildren;
  /** `field` lets the user change the domain. */
  children(domain: string, field?: JSX.Element): ComponentChildren;
}

/** Settles which domain a view shows: the one in the address, or else the first that had rows. */
export function InDomain({ address, table, watch = false, empty, children }: InDomainProps): JSX.Element {
  const domains = useDomains(table, watch);
  // Kept, so that a new domain which sorts earlier does not take over the view.
  const first = useRef<string | undefined>(undefined);
  first.current ??= domains.value?.[0];
  const domain = address.query.get('domain') || first.current;
  const choose = (chosen: string): void => address.show({ domain: chosen });
  return (
    <Loaded load={domains}>
      {(known) => {
        if (known?.length === 0) return empty(domains.reload);
        if (!known || domain === undefined) {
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
  const name = useDraft(domain);
  return (
    <Form class="toolbar" onSubmit={() => onChoose(name.text)}>
      <TextField label="Domain" placeholder="Its name, such as sre" required {...name.field} />
      <button type="submit">Open</button>
    </Form>
  );
}
