// Usage: node die-in-migration.mjs <writes> <registry URL or ''> <SQLite path>
import { Kysely } from 'kysely';
import { migrate } from '../../dist/src/registry/migrate.js';
import { registryBackend } from '../../dist/src/registry/open.js';

const [writes, url, path] = process.argv.slice(2);
const backend = await registryBackend({ registryUrl: url || undefined, registryTimeoutSeconds: 60 }, path);
let left = Number(writes);
const log = ({ query }) => {
  if (!/^(select|pragma|with)/i.test(query.sql) && --left === 0) process.kill(process.pid, 'SIGKILL');
};
const db = new Kysely({ dialect: backend.dialect, log });
await migrate(db, backend);
await db.destroy();
