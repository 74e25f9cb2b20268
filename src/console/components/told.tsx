import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { OPTIONS } from '../import-options.ts';

/** A form with import options provides this. It sets an option or, with no value, goes to its field. */
export const SettleOption = createContext<((name: string, value?: string) => void) | undefined>(undefined);

/** An object of texts is one piece. So is text in quotes, since it may be the user's own. */
const PIECES = /(\{(?:"(?:[^"\\]|\\.)*"[:, ]*)+\}|"[^"]*"|`\w+`|(?:options\.)?\w+|\. )/;

/** An option is named with its prefix, in backticks, or by a name that is no plain word. */
const OPTION_NAME = /^"?options\.(\w+)"?$|^`(\w+)`$|^(skip_lines|skip_footer|header_rows)$/;

/** The server's text, where an import option and its values read as their field does, and lead there. */
export function Told({ text }: { text: string }): JSX.Element {
  const settle = useContext(SettleOption);
  const control = (label: string, name: string, value?: string): ComponentChildren =>
    settle ? (
      <button type="button" class="inline" onClick={() => settle(name, value)}>
        {label}
      </button>
    ) : (
      `“${label}”`
    );
  let subject = '';
  const pieces = text.split(PIECES).map((piece) => {
    const name = OPTION_NAME.exec(piece)?.slice(1).find(Boolean) ?? '';
    const label = OPTIONS[name]?.label;
    if (label || piece === '. ') subject = name;
    if (label) return control(label, name);
    if (OPTIONS[subject] && piece === '""') return control('none', subject, 'none');
    if (OPTIONS[subject] && /^\{".*\}$/s.test(piece))
      return control(piece.slice(1, -1).replaceAll('":"', '" = "'), subject, piece);
    const choices = Object.entries(OPTIONS[subject]?.choices ?? {});
    const choice = choices.find(([value]) => piece === (/^(true|false)$/.test(value) ? value : `"${value}"`));
    return choice ? control(choice[1], subject, choice[0]) : piece;
  });
  return <>{pieces}</>;
}
