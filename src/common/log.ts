import { type Logger, pino } from 'pino';

export type { Logger };

/** Standard output belongs to the protocol in stdio mode, so logs go to standard error. */
export function createLogger(level: string): Logger {
  return pino({ level, base: { pid: process.pid } }, process.stderr);
}
