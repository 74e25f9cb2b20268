import { withPlainNumbers } from '../../../common/json.ts';
import { withAttributes } from '../../envelope.ts';

export type MemoryMetadata = Record<string, unknown>;

export function metadataText(metadata: MemoryMetadata = {}): string {
  return withPlainNumbers(JSON.stringify(metadata));
}

export function metadataOf(text: string): MemoryMetadata {
  return withAttributes({ attributes: text || '{}' });
}
