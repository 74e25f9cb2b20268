import { withPlainNumbers } from '../../../common/json.ts';
import { withAttributes } from '../../envelope.ts';

export type Metadata = Record<string, unknown>;

export function metadataText(metadata: Metadata = {}): string {
  return withPlainNumbers(JSON.stringify(metadata));
}

export function metadataOf(text: string): Metadata {
  return withAttributes({ attributes: text || '{}' });
}
