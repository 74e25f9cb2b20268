export const refuse = (code) => {
  throw Object.assign(new Error(code), { code });
};

/**
 * What a tenant's datasets should be. It keeps every version's rows, and works staleness out from its definition each
 * time, where the server keeps a flag. A version has `rows`, the `query` that alone gives them (if any) with the
 * versions that it `reads`, and the sources that it `follows`: those of its query, and those `carried` from earlier rows.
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
    return this.#followed(this.version(dataset)).some((source) => this.#movedOn(source));
  }

  canRefresh(dataset) {
    try {
      for (const step of this.#plan(dataset, new Set())) this.#run(this.version(step).query, this.#readsNow(step));
      return true;
    } catch (error) {
      if (error.code) return false;
      throw error;
    }
  }

  descendsFrom(from, to) {
    const leadsOn = ({ dataset }) => this.descendsFrom(dataset, to);
    return from === to || (this.isLive(from) && this.#followed(this.version(from)).some(leadsOn));
  }

  /** `make` is given the rows so far, and gives the new ones with what they were read from. */
  write(name, mode, make) {
    const existing = this.live.get(name);
    if (existing && mode === 'create') refuse('already_exists');
    const dataset = existing ?? { name, tags: [], versions: [] };
    const adds = ['append', 'upsert', 'delete'].includes(mode);
    const head = existing && adds ? this.version(existing) : undefined;
    const { rows, reads = [], query } = make(head?.rows ?? []);
    if (!adds) {
      const follows = reads.filter((read) => !read.pinned || read.dataset === dataset);
      return this.#publish(dataset, { rows, reads, query, follows });
    }
    const earlier = head ? this.#followed(head) : [];
    const sources =
      earlier.length === 0 ? [] : reads.filter((read) => !read.pinned && !this.descendsFrom(read.dataset, dataset));
    const caughtUp = earlier.map((old) => ({ ...old, version: (sources.find(sameAs(old)) ?? old).version }));
    const added = sources
      .filter((read) => !earlier.some(sameAs(read)))
      .map((read) => ({ ...read, until: read.dataset.forgets ?? 0 }));
    this.#publish(dataset, { rows, reads: [], follows: [...caughtUp, ...added] });
  }

  /** `sources` are `{name, version?}`, and `query` maps their rows to the result. */
  derive(name, mode, sources, query) {
    this.write(name, mode, (held) => {
      const reads = sources.map(({ name: source, version }) => {
        const dataset = this.get(source);
        return { dataset, version: version ?? dataset.versions.length, pinned: version !== undefined };
      });
      return { rows: [...held, ...this.#run(query, reads)], reads, query };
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
      const reads = this.#readsNow(dataset);
      const follows = head.follows.map((old) => (old.carried ? old : { ...old, version: old.dataset.versions.length }));
      this.#publish(dataset, { ...head, rows: this.#run(head.query, reads), reads, follows });
    }
    return plan.map((dataset) => dataset.name);
  }

  forget(name, purge) {
    if (this.live.has(name) || !purge) this.forgotten.push(this.get(name));
    else if (!this.forgotten.some((dataset) => dataset.name === name)) refuse('not_found');
    const dataset = this.live.get(name);
    if (dataset) dataset.forgets = (dataset.forgets ?? 0) + 1;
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

  #readsNow(dataset) {
    return this.version(dataset).reads.map((old) =>
      old.pinned ? old : { ...old, version: old.dataset.versions.length },
    );
  }

  #plan(dataset, plan) {
    const head = this.version(dataset);
    if (!head.query || this.#followed(head).some((source) => source.carried && this.#movedOn(source)))
      refuse('conflict');
    for (const { dataset: parent, version, pinned } of head.reads) {
      if (!this.isLive(parent)) refuse('not_found');
      if (pinned) this.version(parent, version);
      else if (this.isStale(parent)) this.#plan(parent, plan);
    }
    return plan.add(dataset);
  }

  /** The source of an append is followed `until` it is next forgotten. */
  #followed({ follows }) {
    return follows.filter(({ dataset, until }) => until === undefined || until === (dataset.forgets ?? 0));
  }

  #movedOn({ dataset, version }) {
    return !this.isLive(dataset) || dataset.versions.length !== version || this.isStale(dataset);
  }

  /** What leads back to the dataset gives way to the sources behind it. Having none of its own, it is a root. */
  #publish(dataset, version) {
    const loops = (source) => this.descendsFrom(source.dataset, dataset);
    const ownSources = [];
    const behind = (source) => {
      if (!loops(source)) return [source];
      const sources = this.#followed(source.dataset.versions[source.version - 1]);
      if (source.dataset === dataset) ownSources.push(sources);
      return sources.flatMap(behind).map((found) => ({ ...found, carried: true }));
    };
    const follows = this.#followed(version).flatMap((source) =>
      loops(source) && source.until !== undefined ? [] : behind(source),
    );
    const isRoot = ownSources.length > 0 && ownSources.flat().length === 0;
    const reads = version.reads.map((read) => ({ ...read, pinned: read.pinned || isRoot || loops(read) }));
    dataset.versions.push({ ...version, reads, follows: isRoot ? [] : follows });
    this.live.set(dataset.name, dataset);
  }
}

function sameAs({ dataset }) {
  return (other) => other.dataset === dataset;
}
