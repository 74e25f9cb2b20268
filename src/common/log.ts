import { type Logger, pino, stdSerializers } from 'pino';
import { codeOf } from './errors.ts';

export type { Logger };

const MOST_CAUSES = 5;

/** Standard output belongs to the protocol in stdio mode, so logs go to standard error. */
export function createLogger(level: string): Logger {
  const err = ['debug', 'trace'].includes(level) ? stdSerializers.err : (error: unknown) => withoutData(error);
  return pino({ level, base: { pid: process.pid }, serializers: { err } }, process.stderr);
}

/** A back end's error quotes the statement or the row that it failed on, and no erasure reaches a log. */
function withoutData(error: unknown, depth = 0): object {
  if (!(error instanceof Error)) return { message: unquoted(String(error)) };
  return {
    // The bundle puts a _ before the name of a class that refers to itself.
    type: error.constructor.name.replace(/^_/, ''),
    code: codeOf(error),
    // The system's own errors quote only paths and addresses.
    message: 'syscall' in error ? error.message : unquoted(error.message),
    stack: error.stack
      ?.replace(error.message, '')
      .match(/^ +at .*$/gm)
      ?.join('\n'),
    cause: error.cause === undefined || depth === MOST_CAUSES ? undefined : withoutData(error.cause, depth + 1),
  };
}

/** Up to the first quote, since an excerpt may stop before its closing one. */
function unquoted(message: string): string {
  const [head = ''] = /^(?:[^'"`{\n]|(?<=\w)'(?=\w))*/.exec(message.slice(0, 2000)) ?? [];
  const name = /\(([A-Z_]{5,})\)/.exec(message.slice(head.length))?.[0] ?? '';
  return head === message ? message : `${head}… ${name}`.trim();
}
