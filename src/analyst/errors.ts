import { CisternError } from '../common/errors.ts';

/** The steps, tokens or time ran out before there was an answer. */
export class BudgetError extends CisternError {
  override readonly name = 'BudgetError';

  constructor(spent: string, setting: string) {
    super('limit_exceeded', `The analyst had no answer after ${spent}.`, `Ask for less at once, or raise ${setting}.`);
  }
}
