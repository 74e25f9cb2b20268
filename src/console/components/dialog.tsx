import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from './icon.tsx';

/** Open for as long as it is rendered. The browser keeps the focus inside, and closes it on Escape. */
export function Dialog(props: {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    // Only once the dialog has gone is the rest of the page able to take the focus.
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  // The close event comes late, and would undo a key that opens the dialog again. A file picker's cancel bubbles up.
  const leave = (event: Event): void => {
    if (event.target !== dialog.current) return;
    event.preventDefault();
    props.onClose();
  };
  return (
    <dialog
      ref={dialog}
      class={props.wide ? 'wide' : undefined}
      aria-label={props.title}
      onCancel={leave}
      onClose={leave}
    >
      <div class="stack">
        <h2>{props.title}</h2>
        {props.children}
      </div>
      <button type="button" class="quiet dismiss" aria-label="Close" onClick={props.onClose}>
        <Icon name="close" />
      </button>
    </dialog>
  );
}
