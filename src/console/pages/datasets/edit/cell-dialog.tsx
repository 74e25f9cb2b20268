import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CheckField } from '../../../components/controls.tsx';
import { Dialog } from '../../../components/dialog.tsx';
import { Note } from '../../../components/states.tsx';
import { formatCount, formatValue } from '../../../format.ts';
import { hasWholeName, type Picked, type ShownColumn } from './condition.ts';
import { EditForm } from './edit-form.tsx';
import type { EditDialogProps } from './editing.ts';
import { isNested, isShortened, quoteText } from './literals.ts';
import { type Match, Matches } from './matches.tsx';

const EXAMPLES: Record<string, string> = {
  boolean: 'true or false',
  date: '2024-01-05',
  time: '14:30:00',
  timestamp: '2024-01-05T14:30:00',
  'timestamp with time zone': '2024-01-05T14:30:00Z',
  varbinary: 'Base64',
};

interface CellProps extends EditDialogProps {
  /** One row. */
  picked: Picked;
  column: ShownColumn;
}

export function CellDialog(props: CellProps): JSX.Element {
  const { column, onClose } = props;
  return (
    <Dialog title={`Edit ${column.name}`} onClose={onClose}>
      {isNested(column.type) ? (
        <Note>Lists, maps and nested rows cannot be edited here. An agent can change them with SQL.</Note>
      ) : hasWholeName(column) ? (
        <Matches {...props} edited={column} verb="Change">
          {(match) => <CellForm {...props} match={match} />}
        </Matches>
      ) : (
        <Note>The name of this column is too long for it to be edited here.</Note>
      )}
    </Dialog>
  );
}

function CellForm({ picked, column, match, ...dialog }: CellProps & { match: Match }): JSX.Element {
  const old = match.wholeValue ?? picked.rows[0]?.[picked.columns.indexOf(column)];
  const isCut = isShortened(old);
  const oldText = old === null || isCut ? '' : formatValue(old);
  // Nothing until the person types, so that opening and saving can never alter a value.
  const [typed, setTyped] = useState<string>();
  const [isNull, setNull] = useState(old === null);
  const isText = column.type === 'varchar';
  const text = isText ? withLineEndsOf(oldText, typed ?? oldText) : (typed ?? oldText).trim();
  const isTouched = typed !== undefined || isNull !== (old === null);
  const isChanged = isNull ? old !== null : old === null || isCut || text !== oldText;
  const isValue = isNull || isText || column.type === 'varbinary' || text !== '';
  const edit = {
    set: { [column.name]: isNull ? null : quoteText(text) },
    where: match.sql,
    expect_rows: match.matches,
  };
  const type = (next: string): void => {
    setTyped(next);
    setNull(false);
  };
  return (
    <EditForm
      {...dialog}
      verb="Save"
      edit={match.agreed && isTouched && isChanged && isValue ? edit : undefined}
      summary={`Changed ${column.name} in ${formatCount(match.matches, 'row')}.`}
    >
      {isCut && <Note tone="warn">This value cannot be shown whole. What you type replaces all of it.</Note>}
      <ValueField
        type={column.type}
        text={isNull ? '' : (typed ?? oldText)}
        placeholder={isNull ? 'null' : isText ? 'Empty text' : EXAMPLES[column.type]}
        onChange={type}
      />
      <CheckField label="No value (null)" value={isNull} onChange={setNull} />
      {match.question}
    </EditForm>
  );
}

/** A browser turns every line end in a text box into a line feed. */
function withLineEndsOf(old: string, text: string): string {
  return old.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text;
}

/** A text area, since an input would drop the line breaks of a value. */
function ValueField(props: {
  type: string;
  text: string;
  placeholder?: string;
  onChange(text: string): void;
}): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  // It appears after the dialog has opened, which is too late for autofocus.
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, []);
  const saveOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.current?.form?.requestSubmit();
  };
  return (
    <label class="field">
      <span>Value ({props.type})</span>
      <textarea
        ref={box}
        class="cell-value"
        rows={1}
        spellcheck={false}
        autocapitalize="off"
        placeholder={props.placeholder}
        value={props.text}
        onInput={(event) => props.onChange(event.currentTarget.value)}
        onKeyDown={saveOnEnter}
      />
    </label>
  );
}
