import { readMeta } from '../../registry/meta.ts';
import { KEYS } from '../../store/keys.ts';
import { type Check, failed, ok } from './check.ts';
import { peekRegistry } from './registry.ts';
import { peekStore } from './store.ts';

/** Foresees what `adoptStore` decides at a start, and writes nothing. */
export const markerCheck: Check = {
  name: 'marker',
  needs: ['registry', 'store'],
  async run(examination) {
    const db = (await peekRegistry(examination))?.db;
    const isUsed = await db?.selectFrom('tenants').select('id').limit(1).executeTakeFirst();
    const marker = await (await peekStore(examination))?.get(KEYS.marker);
    if (!marker && !isUsed) return ok('The store and the registry are new. The first start pairs them.');
    const installId = db && (await readMeta(db, 'install_id'));
    if (installId && JSON.parse(String(marker ?? '{}')).install_id === installId) {
      return ok('The store belongs to this registry.');
    }
    return failed(
      marker ? 'The store belongs to another registry.' : "The store does not hold this registry's data.",
      'Use the store and the registry that were made together. To move a data folder, run `cistern migrate`.',
    );
  },
  remedy: () => `Restore ${KEYS.marker} in the store from a backup.`,
};
