import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { ErrorNote } from '../../components/states.tsx';
import { useLoad } from '../../hooks/use-load.ts';
import type { EditorSetup } from './code-mirror.ts';

/** `text` is only what it starts with. */
export function Editor(props: EditorSetup): JSX.Element {
  const library = useLoad(() => import('./code-mirror.ts'));
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  useEffect(() => {
    if (!host.current) return;
    return library.value?.mountEditor(host.current, {
      text: props.text,
      onChange: (text) => latest.current.onChange(text),
      onRun: () => latest.current.onRun(),
    });
  }, [library.value]);
  return library.error ? <ErrorNote error={library.error} /> : <div class="editor" ref={host} />;
}
