export { CisternError, type ErrorCode } from './common/errors.ts';
export { type RunningServer, type StartOptions, startServer } from './server.ts';
export { loadSettings, type Settings } from './settings/settings.ts';
