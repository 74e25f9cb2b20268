import { CisternError } from '../../common/errors.ts';

const LANGUAGE =
  "A filter has comparisons, AND, OR, NOT, IN, BETWEEN, LIKE, ILIKE and IS NULL over columns and attributes, such as service = 'api' AND latency_ms > 500. For anything else, use query_memory.";

export function refuse(reason: string, hint = LANGUAGE): never {
  throw new CisternError('invalid_argument', `The filter ${reason}.`, hint);
}
