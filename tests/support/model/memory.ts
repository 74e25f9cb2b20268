export const refuse = (code) => {
  throw Object.assign(new Error(code), { code });
};

/**
 * What a tenant's datasets should be. It keeps every version's rows, and works staleness out from its definition each
 * time, where the server keeps a flag. A version is `{rows, parents, query?, reproducible}`.
 */
export class Memory {
  live = new Map();
  /** The one forgotten last comes last. */
  forgotten = [];
  retains;

  constructor(retains) {
    this.retains = retains;
  }

  get(name) {
    return this.live.get(name) ?? refuse('not_found');
  }

  version(dataset, number = dataset.versions.length) {
    const kept = this.retains || number === dataset.versions.length;
    return (kept && dataset.versions[number - 1]) || refuse('not_found');
  }

  isLive(dataset) {
    return this.live.get(dataset.name) === dataset;
  }

  isStale(dataset) {
    return this.#followed(dataset).some(
      ({ dataset: parent, version }) =>
        !this.isLive(parent) || parent.versions.length !== version || this.isStale(parent),
    );
  }

  /** `make` is given the rows so far, and gives the new ones with their lineage. */
  write(name, mode, make) {
    const existing = this.live.get(name);
    if (existing && mode === 'create') refuse('already_exists');
    const head = existing && ['append', 'upsert', 'delete'].includes(mode) ? this.version(existing) : undefined;
    const { rows, parents = [], query } = make(head?.rows ?? []);
    const readAgain = (old) => parents.some(({ dataset, pinned }) => dataset === old.dataset && !pinned);
    const inherited = head?.parents.filter((old) => old.pinned || !readAgain(old)) ?? [];
    const version = { rows, parents: [...inherited, ...parents], query, reproducible: Boolean(query && !head) };
    this.#publish(existing ?? { name, tags: [], versions: [] }, version);
  }

  /** `sources` are `{name, version?}`, and `query` maps their rows to the result. */
  derive(name, mode, sources, query) {
    this.write(name, mode, (held) => {
      const parents = sources.map(({ name: source, version }) => {
        const dataset = this.get(source);
        return { dataset, version: version ?? dataset.versions.length, pinned: version !== undefined };
      });
      return { rows: [...held, ...this.#run(query, parents)], parents, query };
    });
  }

  update(name, { rename = name, tags, deletes }) {
    const dataset = this.get(name);
    if (rename !== name && this.live.has(rename)) refuse('already_exists');
    if (deletes && this.version(dataset).rows.some(deletes)) {
      this.write(name, 'delete', (held) => ({ rows: held.filter((row) => !deletes(row)) }));
    }
    this.live.delete(name);
    this.live.set(rename, Object.assign(dataset, { name: rename, tags: tags ?? dataset.tags }));
  }

  restore(name, number) {
    const dataset = this.live.get(name) ?? this.#restorable(name);
    const undone = dataset.versions.length - (this.isLive(dataset) ? 1 : 0);
    this.#publish(dataset, this.version(dataset, number ?? undone));
    this.forgotten = this.forgotten.filter((other) => other !== dataset);
  }

  /** Gives the names rebuilt. Those rebuilt before a failure stay so. */
  refresh(name) {
    const root = this.get(name);
    const plan = this.isStale(root) ? [...this.#plan(root, new Set())] : [];
    for (const dataset of plan) {
      const head = this.version(dataset);
      const parents = head.parents.map((old) => (old.pinned ? old : { ...old, version: old.dataset.versions.length }));
      this.#publish(dataset, { ...head, rows: this.#run(head.query, parents), parents });
    }
    return plan.map((dataset) => dataset.name);
  }

  forget(name, purge) {
    if (this.live.has(name) || !purge) this.forgotten.push(this.get(name));
    else if (!this.forgotten.some((dataset) => dataset.name === name)) refuse('not_found');
    this.live.delete(name);
    if (purge) this.forgotten = this.forgotten.filter((dataset) => dataset.name !== name);
  }

  #restorable(name) {
    return (this.retains && this.forgotten.findLast((dataset) => dataset.name === name)) || refuse('not_found');
  }

  #run(query, parents) {
    const read = ({ dataset, version }) =>
      this.isLive(dataset) ? this.version(dataset, version).rows : refuse('not_found');
    return query(parents.flatMap(read));
  }

  #plan(dataset, plan) {
    if (!this.version(dataset).reproducible) refuse('conflict');
    for (const { dataset: parent } of this.#followed(dataset)) {
      if (!this.isLive(parent)) refuse('not_found');
      if (this.isStale(parent)) this.#plan(parent, plan);
    }
    return plan.add(dataset);
  }

  #followed(dataset) {
    return this.version(dataset).parents.filter(({ pinned }) => !pinned);
  }

  #leadsTo(from, to) {
    return from === to || (this.isLive(from) && this.#followed(from).some(({ dataset }) => this.#leadsTo(dataset, to)));
  }

  #publish(dataset, version) {
    const parents = version.parents.map((old) => ({
      ...old,
      pinned: old.pinned || this.#leadsTo(old.dataset, dataset),
    }));
    dataset.versions.push({ ...version, parents });
    this.live.set(dataset.name, dataset);
  }
}
