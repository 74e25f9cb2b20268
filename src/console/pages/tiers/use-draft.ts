import { useLayoutEffect, useState } from 'preact/hooks';

/** Spaces, and the invisible characters that come along when text is copied from a page. */
const PADDING = /^[\s\u200b\u2060]+|[\s\u200b\u2060]+$/g;

export interface Draft {
  field: { value: string; onChange(text: string): void };
  /** What to submit. It is trimmed unless it came from a link, since a stored id may have outer spaces. */
  text: string;
}

/** A field's text until it is submitted to the address, which it follows when the user goes back. */
export function useDraft(submitted = ''): Draft {
  const [value, onChange] = useState(submitted);
  useLayoutEffect(() => onChange(submitted), [submitted]);
  return { field: { value, onChange }, text: value === submitted ? value : value.replace(PADDING, '') };
}
