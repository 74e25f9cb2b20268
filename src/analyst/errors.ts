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

/** The steps, tokens or time ran out before there was an answer. */
export class BudgetError extends CisternError {
  override readonly name = 'BudgetError';

  constructor(spent: string, setting: string) {
    super('limit_exceeded', `The analyst had no answer after ${spent}.`, `Ask for less at once, or raise ${setting}.`);
  }
}
