import { autocompletion, closeBrackets, closeCompletion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { StandardSQL } from '@codemirror/lang-sql';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { completionSources } from './completion/sources.ts';

const HIGHLIGHTS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent)', fontWeight: '600' },
  { tag: [tags.typeName, tags.standard(tags.name)], color: 'var(--violet)' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: tags.special(tags.string), color: 'inherit' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  { tag: tags.comment, color: 'var(--soft)', fontStyle: 'italic' },
]);

const THEME = EditorView.theme({
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { font: '0.875rem/1.6 var(--mono)', maxHeight: '45dvh' },
  '.cm-content': { minHeight: '9rem', padding: '0.75rem 0', caretColor: 'var(--text)' },
  '.cm-gutters': { padding: '0 0.25rem 0 0.5rem', border: 'none', background: 'none', color: 'var(--soft)' },
  '.cm-placeholder': { color: 'var(--soft)' },
  '.cm-tooltip': { border: '1px solid var(--line)', background: 'var(--card)', boxShadow: '0 0.25rem 1rem #0002' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '0.25rem 0.625rem', fontFamily: 'var(--mono)' },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-wash)', color: 'var(--accent)' },
  '.cm-completionDetail': { color: 'var(--soft)', fontStyle: 'normal' },
});

export interface EditorSetup {
  text: string;
  onChange(text: string): void;
  onRun(): void;
}

/** Gives the function that removes the editor. Tab is left alone, so that the keyboard can leave. */
export function mountEditor(host: HTMLElement, { text, onChange, onRun }: EditorSetup): () => void {
  // In a shadow root CodeMirror uses a constructed style sheet. Elsewhere it would add an element that the policy forbids.
  const root = host.shadowRoot ?? host.attachShadow({ mode: 'open' });
  const run = (): boolean => {
    closeCompletion(view);
    onRun();
    return true;
  };
  const view: EditorView = new EditorView({
    doc: text,
    selection: { anchor: text.length },
    parent: root,
    root,
    extensions: [
      keymap.of([{ key: 'Mod-Enter', run }, ...defaultKeymap, ...historyKeymap]),
      history(),
      lineNumbers(),
      bracketMatching(),
      closeBrackets(),
      StandardSQL.language,
      syntaxHighlighting(HIGHLIGHTS),
      // With no entry selected, Enter is a new line, and no key needs guarding against a list that has just opened.
      autocompletion({ icons: false, selectOnOpen: false, interactionDelay: 0, override: completionSources() }),
      // By itself, CodeMirror still opens a list that was loading when the focus left.
      EditorView.domEventHandlers({ blur: () => void closeCompletion(view) }),
      placeholder('SELECT * FROM …'),
      THEME,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
    ],
  });
  return () => view.destroy();
}
