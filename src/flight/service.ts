import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { Server, ServerCredentials, type ServerDuplexStream, type ServerWritableStream, status } from '@grpc/grpc-js';
import { type ErrorCode, toCisternError } from '../common/errors.ts';
import { END_MESSAGE, frameHeader } from '../formats/arrow/framing.ts';
import type { Streams } from '../tools/streams.ts';
import { FLIGHT_SERVICE, type FlightData } from './protocol.ts';

/** A message is held whole before its ticket can be checked. */
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;

const STATUSES: Partial<Record<ErrorCode, status>> = {
  not_found: status.NOT_FOUND,
  already_exists: status.ALREADY_EXISTS,
  limit_exceeded: status.RESOURCE_EXHAUSTED,
  timeout: status.DEADLINE_EXCEEDED,
  cancelled: status.CANCELLED,
  conflict: status.ABORTED,
  forbidden: status.PERMISSION_DENIED,
  unavailable: status.UNAVAILABLE,
  outcome_unknown: status.UNKNOWN,
  internal: status.INTERNAL,
};

/** Gives a function that speaks Flight on a connection. */
export function serveFlight(streams: Streams): (socket: Socket) => void {
  const server = new Server({
    'grpc.max_receive_message_length': MAX_MESSAGE_BYTES,
    'grpc.max_concurrent_streams': 16,
  });
  server.addService(FLIGHT_SERVICE, {
    DoGet: (call: ServerWritableStream<{ ticket?: Buffer }, FlightData>) =>
      answer(call, (gone) =>
        streams.read(String(call.request.ticket), gone, async (messages, signal) => {
          for await (const message of messages) if (!call.write(message)) await once(call, 'drain', { signal });
        }),
      ),
    DoPut: (call: ServerDuplexStream<FlightData, { metadata: Buffer }>) =>
      answer(call, async (gone) => {
        const messages: AsyncIterator<FlightData> = call.iterator({ destroyOnReturn: false });
        const first = await messages.next();
        async function* bytes(): AsyncGenerator<Buffer> {
          for (let next = first; !next.done; next = await messages.next()) {
            const { header, body = END_MESSAGE.body } = next.value;
            if (header?.length) yield* [frameHeader({ header }), body];
          }
          // A lost connection ends the messages too. It also aborts `gone`, and then nothing is committed.
          yield frameHeader(END_MESSAGE);
        }
        const dataset = await streams.write(String(first.value?.descriptor?.cmd), gone, bytes());
        call.write({ metadata: Buffer.from(JSON.stringify(dataset)) });
      }),
  });
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  return (socket) => injector.injectConnection(socket);
}

function answer(call: Writable, work: (gone: AbortSignal) => Promise<void>): void {
  const controller = new AbortController();
  call.once('cancelled', () => controller.abort());
  work(controller.signal).then(
    () => call.end(),
    (cause: unknown) => {
      const error = toCisternError(cause);
      call.emit('error', { code: STATUSES[error.code] ?? status.INVALID_ARGUMENT, details: JSON.stringify(error) });
    },
  );
}
