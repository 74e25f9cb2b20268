import type { FastifyRequest } from 'fastify';
import { forPeople } from '../tools/for-people.ts';
import type { CallOptions } from '../tools/gateway.ts';

/** The Prefer header of RFC 7240, where one that is not understood is ignored. */
function preferencesOf({ headers }: FastifyRequest): URLSearchParams {
  return new URLSearchParams(
    String(headers.prefer ?? '')
      .replace(/[\s"]/g, '')
      .replaceAll(',', '&'),
  );
}

export function preferredOptions(request: FastifyRequest): CallOptions {
  const preferences = preferencesOf(request);
  const wait = preferences.get('wait') ?? '';
  return { jobAfterSeconds: /^\d+$/.test(wait) ? Number(wait) : undefined, polling: preferences.has('polling') };
}

export function asPreferred(body: object, request: FastifyRequest): object {
  return preferencesOf(request).get('reader') === 'person' ? forPeople(body) : body;
}
