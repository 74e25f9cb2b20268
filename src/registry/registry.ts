import { Kysely, sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Call, Tenant } from '../common/call.ts';
import { CisternError, codeOf } from '../common/errors.ts';
import { newId } from '../common/ids.ts';
import { fullDisk, isFullDisk } from '../store/full-disk.ts';
import type { RegistryBackend } from './backend.ts';
import { checkNotErased } from './erasures.ts';
import { checkLease } from './leases.ts';
import { migrate, migrateSchema } from './migrate.ts';
import { saveReceipt } from './receipts.ts';
import type { Db, Tables } from './tables.ts';

const DEADLOCK_RETRIES = 3;

/** The database that says what exists. It is also the Iceberg catalog, so one transaction publishes a version. */
export class Registry {
  readonly db: Db;
  readonly #backend: RegistryBackend;
  readonly #tenants = new LRUCache<string, Tenant>({ max: 10_000 });

  private constructor(backend: RegistryBackend) {
    this.#backend = backend;
    this.db = new Kysely<Tables>({ dialect: backend.dialect });
  }

  /** `contents` fill an empty database with rows of some format, which are then migrated like any others. */
  static async open(
    backend: RegistryBackend,
    contents?: { format: number; load(tx: Db): Promise<void> },
  ): Promise<Registry> {
    const registry = new Registry(backend);
    try {
      if (contents) {
        await migrateSchema(registry.db, backend, contents.format);
        await registry.db.transaction().execute(contents.load);
      }
      await migrate(registry.db, backend);
      return registry;
    } catch (error) {
      await registry.close();
      throw registry.explain(error);
    }
  }

  /** A tenant exists from the first time that it is named. */
  async tenant(name: string): Promise<Tenant> {
    const tenant = this.#tenants.get(name) ?? (await this.#findTenant(name)) ?? (await this.#addTenant(name));
    this.#tenants.set(name, tenant);
    return tenant;
  }

  /** One transaction, after which no other write of the tenant has come between. `work` may run again, so it must touch only `tx`. */
  async write<Result>(call: Call, work: (tx: Db) => Promise<Result>, retries = DEADLOCK_RETRIES): Promise<Result> {
    let committing = false;
    try {
      return await this.db.transaction().execute(async (tx) => {
        await tx.updateTable('tenants').set({ revision: sql`revision + 1` }).where('id', '=', call.tenant.id).execute();
        await checkLease(tx, call.leaseId);
        await checkNotErased(tx, call);
        const result = await work(tx);
        call.signal.throwIfAborted();
        committing = true;
        return result;
      });
    } catch (error) {
      if (retries > 0 && this.#backend.isDeadlock?.(error)) return this.write(call, work, retries - 1);
      // A commit that found no room was rolled back.
      throw committing && !isFullDisk(error) ? outcomeUnknown(error) : this.explain(error);
    }
  }

  /** The last write of a call. Its result is the call's reply, and is kept with it for any retry. */
  async commit<Reply>(call: Call, work: (tx: Db) => Promise<Reply>): Promise<Reply> {
    const committed = await this.write(call, async (tx) => {
      const reply = await work(tx);
      await saveReceipt(tx, call, reply);
      return reply;
    });
    call.changed();
    return committed;
  }

  /** Names an outage or a full disk for what it is, and leaves any other error alone. */
  explain(error: unknown): unknown {
    if (error instanceof CisternError) return error;
    if (isFullDisk(error)) return fullDisk(error, /^(53|ER_)/.test(codeOf(error) ?? '') ? 'The registry' : undefined);
    if (!this.#backend.isOutage(error)) return error;
    return new CisternError(
      'unavailable',
      'The registry database is not available, so the call failed and changed nothing.',
      'Try again shortly.',
      { cause: error },
    );
  }

  /** Clears the deleted rows of these tables out of the database's own files. False if some had to stay for now. */
  async scrub(tables: string[] = []): Promise<boolean> {
    return (await this.#backend.scrub?.(this.db, tables)) ?? true;
  }

  /** `nodes` counts the Cistern processes that hold a lease. */
  async describe(): Promise<{ version: string | undefined; nodes: number }> {
    const version = sql<string>`${sql.raw(this.#backend.versionFunction ?? 'version')}()`;
    const leases = await this.db.selectFrom('leases').select('id').where('expires_at', '>', Date.now()).execute();
    return { version: (await this.db.selectNoFrom(version.as('v')).executeTakeFirst())?.v, nodes: leases.length };
  }

  async check(): Promise<void> {
    await this.db.selectFrom('meta').select('name').limit(1).execute();
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  #findTenant(name: string): Promise<Tenant | undefined> {
    return this.db.selectFrom('tenants').select(['id', 'name']).where('name', '=', name).executeTakeFirst();
  }

  async #addTenant(name: string): Promise<Tenant> {
    const tenant = { id: newId(), name };
    try {
      await this.db
        .insertInto('tenants')
        .values({ ...tenant, revision: 0, created_at: Date.now() })
        .execute();
      return tenant;
    } catch (error) {
      return (await this.#findTenant(name)) ?? Promise.reject(error);
    }
  }
}

function outcomeUnknown(cause: unknown): CisternError {
  return new CisternError(
    'outcome_unknown',
    'The registry did not confirm the commit. The write is either whole or absent.',
    'Check with inspect_dataset, or retry with the same idempotency_key, which never writes twice.',
    { cause },
  );
}
