import type { WriteReply } from '../../../../catalog/describe.ts';
import type { Inspected } from '../../../api/datasets.ts';

export interface Saved extends WriteReply {
  /** What was done, as a sentence. */
  summary: string;
  /** False if it changed nothing. */
  madeVersion: boolean;
}

/** Given to a view only where its dataset may be edited. */
export interface Editing {
  dataset: Inspected;
  onSaved(saved: Saved): void;
  /** Told when what is shown turns out to be out of date. */
  onOutdated(): void;
}

export interface EditDialogProps {
  editing: Editing;
  onClose(): void;
}
