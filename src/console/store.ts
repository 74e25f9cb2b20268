/** A value that outlasts any component, and tells whoever watches it of each change. */
export class Store<State> {
  #state: State;
  readonly #watchers = new Set<(state: State) => void>();

  constructor(state: State) {
    this.#state = state;
  }

  get state(): State {
    return this.#state;
  }

  set(state: State): void {
    this.#state = state;
    for (const watcher of this.#watchers) watcher(state);
  }

  /** Gives the function that stops watching. */
  watch(watcher: (state: State) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}
