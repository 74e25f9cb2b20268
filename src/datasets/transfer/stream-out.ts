import { open, rm } from 'node:fs/promises';
import { bindQuery, withQueryTimeout } from '../../catalog/bind.ts';
import { resolveName } from '../../catalog/resolve.ts';
import type { Call } from '../../common/call.ts';
import type { IpcMessage } from '../../formats/arrow/framing.ts';
import type { Part, WrittenPart } from '../../formats/arrow/parts.ts';
import type { WriteContext } from '../context.ts';
import { checkSelection, type NameOrSql, selectRows } from '../read/select.ts';
import { type IssuedTicket, issueTicket } from './tickets.ts';

const HOW =
  'GET stream_url for an Arrow IPC stream, or in Python: pyarrow.flight.connect(flight_uri).do_get(pyarrow.flight.Ticket(base64.b64decode(ticket_b64))). Rows are read at that time.';

/** With the one being sent. Two convert side by side, and a slow reader holds no worker and little disk. */
const PARTS_HELD = 2;

export async function offerStream(
  context: WriteContext,
  given: NameOrSql,
  call: Call,
): Promise<IssuedTicket & { ticket_b64: string; how: string }> {
  const selection = checkSelection(given);
  // A wrong name is better told now than to the program that reads.
  if ('name' in selection) await resolveName(context, selection.name, selection.version, call);
  else await bindQuery(context, context.engine, selection.sql, withQueryTimeout(context, call));
  const { issued, base64 } = await issueTicket(context, 'GET', selection, call);
  return { ...issued, ticket_b64: base64, how: HOW };
}

/** The schema, then the batches. */
export async function* readMessages(
  context: WriteContext,
  selection: NameOrSql,
  call: Call,
): AsyncGenerator<IpcMessage> {
  const { workers } = context;
  const { rows, call: querying } = await selectRows(context, selection, call);
  const directory = await workers.stagingFolder(call);
  const parts = await workers.run('planArrow', { rows, directory, names: selection.names }, querying);
  const ahead: Promise<WrittenPart>[] = [];
  call.defer(() => Promise.allSettled(ahead));
  const convert = (part: Part): void => {
    const converting = workers.run('writeArrowPart', { part, directory }, call);
    // It is awaited later, or not at all when the reader leaves.
    converting.catch(() => {});
    ahead.push(converting);
  };
  parts.slice(0, PARTS_HELD).forEach(convert);
  for (const index of parts.keys()) {
    const written = await (ahead[0] as Promise<WrittenPart>);
    ahead.shift();
    yield* messagesIn(written, index === 0);
    const later = parts[index + PARTS_HELD];
    if (later) convert(later);
  }
}

async function* messagesIn({ path, sizes }: WrittenPart, withSchema: boolean): AsyncGenerator<IpcMessage> {
  const file = await open(path);
  try {
    for (const [index, [header, body]] of sizes.entries()) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(header + body), 0, header + body);
      if (bytesRead < buffer.length) throw new Error('A converted part is cut short.');
      if (index > 0 || withSchema) yield { header: buffer.subarray(0, header), body: buffer.subarray(header) };
    }
  } finally {
    await file.close();
    await rm(path, { force: true });
  }
}
