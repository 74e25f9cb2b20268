import type { FastifyInstance } from 'fastify';
import { ANONYMOUS, callerGone, type HttpContext, OPERATOR_ONLY } from './context.ts';

export const HANDOVER_PATH = '/handover';

/** No request names a place: the server writes only to CISTERN_BACKUP_URL. */
export function addBackupRoutes(app: FastifyInstance, { backups }: HttpContext): void {
  app.get('/api/backups', OPERATOR_ONLY, async () => ({ backups: await backups.list() }));
  app.post('/api/backups', OPERATOR_ONLY, () => backups.take());
  // As with a signed link, the request carries its own proof: the name of a folder made inside the data folder.
  app.post(HANDOVER_PATH, { ...ANONYMOUS, bodyLimit: 1024 }, async (request, reply) => {
    await backups.handOver(request.body, callerGone(reply));
    return {};
  });
}
