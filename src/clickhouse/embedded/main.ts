/** The process that holds embedded ClickHouse, whose queries would fill the server's threads. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../common/errors.ts';
import { endAtOnce, endWithParent, type FromChild, type NumberedRequest, READY } from '../../workers/supervised.ts';
import { BASE_SETTINGS, type QuerySettings } from '../driver.ts';
import { settingsSql } from '../sql.ts';
import { CONFIG_FILE, DATABASE, type EngineReply, type EngineRequest } from './protocol.ts';
import { watchWrites } from './write-watch.ts';

/** The part of chdb that is used. It is optional, so its own types may be missing. */
interface Session {
  query(sql: string): string;
  queryAsync(sql: string, options: { format?: string }): Promise<{ text(): string }>;
  insert(rows: { table: string; values: string; format: string; settings: QuerySettings }): Promise<unknown>;
}

const PACKAGE = 'chdb';
/** Threads, and the newer planner, take longer to start than so few rows take to write. */
const SMALL_INSERT = {
  characters: 2 ** 16,
  settings: { max_threads: 1, max_insert_threads: 1, input_format_parallel_parsing: 0, enable_analyzer: 0 },
};

const send = (message: FromChild<EngineReply, string>): unknown => process.send?.(message);
/** A session runs one statement at a time, so there is one for each that is running. */
const idle: Session[] = [];

endWithParent();

try {
  const chdb = await import(PACKAGE);
  const [, , folder = ''] = process.argv;
  const config = join(folder, CONFIG_FILE);
  const connectionArgs = existsSync(config) ? [`--config-file=${config}`] : [];
  const open = (): Session => {
    const session: Session = new chdb.Session(folder, { installSignalHandlers: false, connectionArgs });
    for (const sql of [`CREATE DATABASE IF NOT EXISTS ${DATABASE}`, `USE ${DATABASE}`]) session.query(sql);
    session.query(`SET ${settingsSql(BASE_SETTINGS)}`);
    return session;
  };
  idle.push(open());
  const watcher = open();
  const checked = watchWrites(
    folder,
    (sql) => watcher.query(sql),
    () => stop('The embedded engine stopped: No space left on device.'),
  );
  process.on('message', ({ id, request }: NumberedRequest<EngineRequest>) => {
    const running = run(open, request);
    (request.format === undefined ? checked(running) : running).then(
      (text) => send({ id, reply: { text } }),
      (error: unknown) => send({ id, reply: { error: messageOf(error) } }),
    );
  });
  send(READY);
} catch (error) {
  stop(messageOf(error));
}

function stop(reason: string): void {
  send({ notice: reason });
  endAtOnce();
}

async function run(open: () => Session, { sql, settings, format, lines }: EngineRequest): Promise<string> {
  const session = idle.pop() ?? open();
  const names = Object.keys(settings);
  try {
    if (names.length > 0) session.query(`SET ${settingsSql(settings)}`);
    if (lines === undefined) return (await session.queryAsync(sql, { format })).text();
    const small = lines.length <= SMALL_INSERT.characters ? SMALL_INSERT.settings : {};
    await session.insert({ table: sql, values: lines, format: 'JSONEachRow', settings: small });
    return '';
  } catch (error) {
    // chdb keeps what a failed statement had written, and would put it before the next one's rows.
    session.query('SELECT 1');
    throw error;
  } finally {
    if (names.length > 0) {
      const usual = (name: string): string =>
        name in BASE_SETTINGS ? settingsSql({ [name]: BASE_SETTINGS[name] ?? 0 }) : `${name} = DEFAULT`;
      session.query(`SET ${names.map(usual).join(', ')}`);
    }
    idle.push(session);
  }
}
