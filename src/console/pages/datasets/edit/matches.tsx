import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { CheckField } from '../../../components/controls.tsx';
import { Loaded, Note } from '../../../components/states.tsx';
import { formatCount } from '../../../format.ts';
import { useLoad } from '../../../hooks/use-load.ts';
import type { Picked, ShownColumn } from './condition.ts';
import type { EditDialogProps } from './editing.ts';
import { type Located, locate } from './locate.ts';
import { Outdated } from './outdated.tsx';

export interface Match extends Located {
  /** False until the person has agreed to every row that matches. */
  agreed: boolean;
  /** Asks for that, where more rows match than were picked. */
  question: ComponentChildren;
}

interface MatchesProps extends EditDialogProps {
  picked: Picked;
  edited?: ShownColumn;
  verb: string;
  children(match: Match): ComponentChildren;
}

/** Finds the picked rows in the dataset, and then shows the form that changes them. */
export function Matches({ editing, onClose, picked, edited, verb, children }: MatchesProps): JSX.Element {
  const load = useLoad((signal) => locate(picked, edited, signal));
  const [toAll, setToAll] = useState(false);
  const count = picked.rows.length;
  const show = (located: Located): ComponentChildren => {
    const { matches } = located;
    if (matches < count) {
      return (
        <Outdated editing={editing} onClose={onClose}>
          {count === 1 ? 'This row has' : 'Some of these rows have'} changed since the page was loaded.
        </Outdated>
      );
    }
    const hidden = picked.hasMoreColumns ? ['columns that are not shown'] : [];
    const unsure = [...located.uncompared, ...hidden].join(', ');
    const question = matches > count && (
      <Note tone="warn">
        <p>
          You picked {formatCount(count, 'row')}, but {formatCount(matches)} match.{' '}
          {unsure
            ? `They may differ in ${unsure}, which cannot be compared here.`
            : 'Identical rows cannot be told apart.'}
        </p>
        <CheckField label={`${verb} all ${formatCount(matches, 'row')}`} value={toAll} onChange={setToAll} />
      </Note>
    );
    return children({ ...located, agreed: matches === count || toAll, question });
  };
  return <Loaded load={load}>{show}</Loaded>;
}
