import { CisternError } from '../common/errors.ts';

/** The model is not set, or its key or package is missing. */
export class ConfigurationError extends CisternError {
  override readonly name = 'ConfigurationError';

  constructor(message: string, hint: string) {
    super('unavailable', message, hint);
  }
}

/** The model's server refused, failed or broke off. */
export class ProviderError extends CisternError {
  override readonly name = 'ProviderError';
  /** The HTTP status that it answered with, if any. */
  readonly status: number | undefined;

  constructor(message: string, hint: string, status?: number) {
    super('unavailable', message, hint);
    this.status = status;
  }
}
