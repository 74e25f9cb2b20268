import { beforeAll, describe, expect, test } from 'vitest';
import { trinoSettings } from '../../scripts/services/settings.mjs';
import { stack } from '../support/backend.ts';
import { condaEnvironment } from '../support/conda.ts';
import { runPython } from '../support/python.ts';
import { useCistern } from '../support/server.ts';

beforeAll(() => condaEnvironment('python'), 900_000);

const pyarrow = (...steps) => runPython('arrow_client.py', steps);
const UUID = 'f47ac10b-58cc-4372-a567-0e02b2c3d479';

describe.each([
  ['DuckDB', {}],
  ['Trino', trinoSettings(stack.ports)],
])('PyArrow on %s', (_, settings) => {
  const server = useCistern(settings);

  test('sends rows, and reads them back, over Flight and over HTTP', async () => {
    const agent = await server.agent();
    const open = () => agent.call('open_ingest_stream', { name: 't', mode: 'append' });
    const [first, second] = [await open(), await open()];
    const written = await pyarrow(
      { do: 'flight_put', ...first },
      { do: 'http_put', ...second },
      { do: 'flight_put', ...first },
    );
    expect(written).toMatchObject([
      { name: 't', source: 'stream', row_count: 200_000 },
      { version: 2, row_count: 400_000 },
      { error: expect.stringContaining('has been used') },
    ]);
    const whole = await agent.call('stream_dataset', { name: 't' });
    const query = await agent.call('stream_dataset', { sql: 'SELECT n AS "Big N" FROM t ORDER BY n DESC' });
    const all = { columns: ['n', 'word'], count: 400_000, rows: [0, 1, 2, 3, 4].map((n) => [n, `w${n % 3}`]) };
    const sorted = {
      columns: ['Big N'],
      count: 400_000,
      rows: [[199_999], [199_999], [199_998], [199_998], [199_997]],
    };
    const steps = [whole, query].flatMap((ticket) => ['flight_get', 'http_get'].map((way) => ({ do: way, ...ticket })));
    expect(await pyarrow(...steps)).toMatchObject([all, all, sorted, sorted]);
  });

  test('reads every kind of type from a stream and from an export', async () => {
    const agent = await server.agent();
    const sql = `SELECT 12.30 AS a, CAST('${UUID}' AS uuid) AS b, DATE '2024-02-29' AS c, TIME '01:02:03.000004' AS d,
      TIMESTAMP '2024-02-29 01:02:03.000004' AS e, ARRAY[1, NULL] AS f, MAP(ARRAY['k'], ARRAY[true]) AS g, from_hex('00ff') AS h`;
    const rows = [
      ['12.30', UUID, '2024-02-29', '01:02:03.000004', '2024-02-29T01:02:03.000004', [1, null], { k: true }, 'AP8='],
    ];
    const read = await pyarrow(
      { do: 'flight_get', ...(await agent.call('stream_dataset', { sql })) },
      { do: 'file_get', ...(await agent.call('export_dataset', { sql, fmt: 'arrow' })) },
      { do: 'flight_get', ...(await agent.call('stream_dataset', { sql: `${sql} WHERE false` })) },
      { do: 'flight_get', ...(await agent.call('stream_dataset', { sql: 'SELECT nope' })) },
    );
    expect(read).toMatchObject([
      { rows },
      { rows },
      { count: 0, types: read[0].types },
      { error: expect.stringContaining('sql_error') },
    ]);
  });

  test('a client that dies in mid-stream writes nothing, and its ticket still works', async () => {
    const agent = await server.agent();
    const ticket = await agent.call('open_ingest_stream', { name: 't' });
    await pyarrow({ do: 'flight_put', die: true, ...ticket });
    const reversed = { do: 'flight_get', ...ticket, ticket_b64: ticket.descriptor_command_b64 };
    expect(await pyarrow(reversed, { do: 'flight_put', ...ticket })).toMatchObject([
      { error: expect.stringContaining('forbidden') },
      { version: 1, row_count: 200_000 },
    ]);
  });
});
