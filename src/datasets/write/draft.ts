import { editFiles, type FileEdits } from '../../catalog/change.ts';
import type { CatalogContext } from '../../catalog/context.ts';
import { filesOf } from '../../catalog/open.ts';
import type { Changed, Version } from '../../registry/versions.ts';
import { NO_SHAPE, type Shape, shapeOf } from '../../schema/shape.ts';
import type { DataFile } from '../../schema/table.ts';

/** A dataset's rows on their way to a version. Its files are in the store, but nothing need name them yet. */
export interface Draft extends Shape {
  datasetId: string;
  files: DataFile[];
}

/** What one piece of work makes of a draft. */
export interface StagedRows {
  shape: Shape;
  files: DataFile[] | FileEdits;
  changed?: Partial<Changed>;
  warnings: string[];
  storing?: Promise<unknown>;
}

export async function draftOf(context: CatalogContext, version: Version): Promise<Draft> {
  return { ...shapeOf(version), datasetId: version.datasetId, files: await filesOf(context, version) };
}

export function emptyDraft(datasetId: string, shape = NO_SHAPE): Draft {
  return { ...shapeOf(shape), datasetId, files: [] };
}

export async function advance({ datasetId, files }: Draft, staged: StagedRows): Promise<Draft> {
  await staged.storing;
  return { ...shapeOf(staged.shape), datasetId, files: editFiles(files, staged.files) };
}
