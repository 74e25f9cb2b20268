/** The child's side of a `Supervisor`. */

export interface NumberedRequest<Request> {
  id: number;
  request: Request;
}

export type ToChild<Request> = NumberedRequest<Request> | 'cancel';

/** A reply bears the id of its request. A notice answers nothing. */
export type FromChild<Reply, Notice = never> = { id: number; reply?: Reply } | { notice: Notice };

/** What a child sends once it can take requests. */
export const READY = { id: 0 };

/** `process.exit` would wait for a running query. */
export function endAtOnce(): void {
  process.kill(process.pid, 'SIGKILL');
}

/** Makes this process end with its parent, and not before. */
export function endWithParent(): void {
  process.on('disconnect', endAtOnce);
  // A terminal signals the whole process group, but the server decides when its children end.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
}
