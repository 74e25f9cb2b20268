import querystring from 'node:querystring';
import { asFolder, parseS3Uri, type S3Location } from '../../store/s3/location.ts';

/** Says which objects callers may load: those below a listed prefix, and never those of Cistern's own store. */
export class SourcePolicy {
  readonly #listed: S3Location[];
  readonly #ownStore: S3Location | undefined;

  constructor(listed: readonly string[], storeUrl: string | undefined) {
    this.#listed = listed.flatMap((uri) => parseS3Uri(uri) ?? []);
    this.#ownStore = parseS3Uri(storeUrl ?? '');
  }

  allows(location: S3Location): boolean {
    return (
      readings(location).every(isPlain) &&
      this.#listed.some((prefix) => isWithin(location, prefix)) &&
      !this.isOwn(location)
    );
  }

  isOwn(location: S3Location): boolean {
    const ownStore = this.#ownStore;
    return ownStore !== undefined && readings(location).some((reading) => isWithin(reading, ownStore));
  }
}

/** A key is sent as it stands, but a gateway before the server may decode it once too often. */
function readings(location: S3Location): S3Location[] {
  const key = querystring.unescape(location.key);
  return key === location.key ? [location] : [location, ...readings({ ...location, key })];
}

/** Servers that keep objects as files resolve dots, backslashes and doubled slashes. */
function isPlain({ key }: S3Location): boolean {
  return !/[\\\p{Cc}]|(^|\/)(\/|\s*\.\.?\s*(\/|$))/u.test(key);
}

function isWithin({ bucket, key }: S3Location, prefix: S3Location): boolean {
  return bucket === prefix.bucket && asFolder(key).startsWith(asFolder(prefix.key));
}
