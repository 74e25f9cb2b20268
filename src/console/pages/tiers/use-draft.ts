import { useLayoutEffect, useState } from 'preact/hooks';

/** A field's text until it is submitted to the address, which it follows when the user goes back. */
export function useDraft(submitted = ''): [string, (text: string) => void] {
  const [draft, setDraft] = useState(submitted);
  useLayoutEffect(() => setDraft(submitted), [submitted]);
  return [draft, setDraft];
}
