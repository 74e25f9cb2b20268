import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createConnection } from 'mysql2/promise';
import pg from 'pg';
import { LAKE, LOGIN, registryUrl } from './settings.mjs';

const run = promisify(execFile);
const isRoot = process.getuid() === 0;

/** Runs one statement as the administrator of `postgres` or `mysql`. */
export async function administer(ports, server, statement) {
  const url = registryUrl(ports, server, server);
  const connection = server === 'mysql' ? await createConnection(url) : new pg.Client(url);
  connection.on('error', () => {});
  try {
    await connection.connect();
    return await connection.query(statement);
  } finally {
    await connection.end();
  }
}

/** PostgreSQL refuses to run as root, so root hands its folder to `nobody`. */
function unprivileged(home) {
  if (!isRoot) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chmodSync(dirname(home), 0o711);
  chownSync(home, uid, gid);
  return { uid, gid };
}

export const postgres = {
  ports: ['postgres'],
  stopSignal: 'SIGQUIT',
  async prepare({ bin, home, ports }) {
    const user = unprivileged(home);
    const data = join(home, 'data');
    if (!existsSync(data)) {
      writeFileSync(join(home, 'password'), LOGIN.password);
      const options = [
        '-U',
        LOGIN.user,
        '--pwfile=password',
        '--auth=scram-sha-256',
        '-E',
        'UTF8',
        '--no-locale',
        '--no-sync',
      ];
      await run(bin('initdb'), ['-D', data, ...options], { ...user, cwd: home });
    }
    const listen = ['-h', '127.0.0.1', '-p', String(ports.postgres), '-k', ''];
    return { ...user, command: [bin('postgres'), '-D', data, ...listen, '-N', '300'] };
  },
  async settle({ ports }) {
    const { rowCount } = await administer(ports, 'postgres', `SELECT 1 FROM pg_database WHERE datname = '${LAKE}'`);
    if (rowCount === 0) await administer(ports, 'postgres', `CREATE DATABASE ${LAKE}`);
  },
};

export const mysql = {
  ports: ['mysql'],
  async prepare({ bin, home, ports }) {
    const data = join(home, 'data');
    const options = ['--no-defaults', `--datadir=${data}`, ...(isRoot ? ['--user=root'] : [])];
    if (!existsSync(data)) await run(bin('mysqld'), [...options, '--initialize-insecure']);
    const account = `'${LOGIN.user}'@'127.0.0.1'`;
    const setUp = join(home, 'set-up.sql');
    writeFileSync(
      setUp,
      `CREATE USER IF NOT EXISTS ${account} IDENTIFIED BY '${LOGIN.password}';\nGRANT ALL ON *.* TO ${account};\n`,
    );
    const listen = ['--bind-address=127.0.0.1', `--port=${ports.mysql}`, '--socket=mysql.sock', '--mysqlx=OFF'];
    const lean = ['--skip-name-resolve', '--skip-log-bin', '--performance-schema=OFF'];
    return { command: [bin('mysqld'), ...options, ...listen, ...lean, `--init-file=${setUp}`] };
  },
  settle: ({ ports }) => administer(ports, 'mysql', 'SELECT 1'),
};
