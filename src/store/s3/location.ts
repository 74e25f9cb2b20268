export interface S3Location {
  bucket: string;
  key: string;
}

/** Takes the key as it stands, as S3 tools do. A URL parser would decode it and resolve its dots. */
export function parseS3Uri(uri: string): S3Location | undefined {
  const [, bucket, key = ''] = /^s3a?:\/\/([^/]+)(?:\/(.*))?$/s.exec(uri) ?? [];
  return bucket === undefined ? undefined : { bucket, key };
}

/** The prefix of the keys below a path. */
export function asFolder(key: string): string {
  return key === '' || key.endsWith('/') ? key : `${key}/`;
}
