import type { Call } from '../../../common/call.ts';
import { withPlainNumbers } from '../../../common/json.ts';
import type { Services } from '../../../datasets/services.ts';
import { withAttributes } from '../../envelope.ts';
import { CONVERSATION } from '../../scope.ts';

export type Metadata = Record<string, unknown>;

export function metadataText(metadata: Metadata = {}): string {
  return withPlainNumbers(JSON.stringify(metadata));
}

export function metadataOf(text: string): Metadata {
  return withAttributes({ attributes: text || '{}' });
}

/** For writes that depend on what is stored. */
export function inTurn<Result>(
  services: Services,
  call: Call,
  subject: string[],
  work: () => Promise<Result>,
): Promise<Result> {
  return services.writeTurns.run(JSON.stringify([call.tenant.id, CONVERSATION, ...subject]), call.signal, work);
}
