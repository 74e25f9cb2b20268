/** How long a handle outlives its link, for an upload that began late and for settling an ambiguous file. */
export const HANDLE_GRACE_MS = 24 * 3_600_000;

/** A presigned PUT cannot limit its body, so an upload's key keeps its sizes for when the file is used. */
export interface UploadSizes {
  statedBytes?: number;
  partBytes?: number;
}

export function uploadName(id: string, { statedBytes, partBytes }: UploadSizes): string {
  return [id, statedBytes, partBytes].filter((field) => field !== undefined).join('.');
}

export function sizesOf(key: string): UploadSizes {
  const [, stated, part] = /\.(\d+)(?:\.(\d+))?$/.exec(key) ?? [];
  return { statedBytes: stated ? Number(stated) : undefined, partBytes: part ? Number(part) : undefined };
}
