import { type MetaName, readMeta } from '../registry/meta.ts';
import { countBusySlots, QUERY_SLOTS } from '../registry/query-slots.ts';
import type { Services } from '../services.ts';
import type { Faults } from './service-health.ts';

/** Gauges of the whole install, which every replica reports alike, and of the services as this replica finds them. */
export function addServiceMetrics(services: Services, findFaults: () => Promise<Faults>): void {
  const { settings, metrics, registry, disk } = services;
  const ageOf = async (name: MetaName): Promise<number | undefined> => {
    const at = Number(await readMeta(registry.db, name));
    return at ? Math.max(0, Date.now() - at) / 1000 : undefined;
  };
  metrics.gaugeBy('cistern_service_up', 'Whether a service passes its check.', 'service', async () =>
    Object.entries(await findFaults()).map(([service, fault]) => [service, fault === undefined ? 1 : 0]),
  );
  metrics.gauge('cistern_disk_full', "Whether the data folder's disk is too full for writes.", () => Number(disk.full));
  metrics.gauge('cistern_last_backup_age_seconds', 'The time since the last whole backup.', () => ageOf('backup_at'));
  metrics.gauge('cistern_last_upkeep_age_seconds', 'The time since the last round of upkeep.', () =>
    ageOf('upkeep_at'),
  );
  metrics.gauge('cistern_query_slots_in_use', 'Trino slots that are taken.', () => countBusySlots(registry.db));
  metrics.gauge('cistern_query_slots', 'Trino slots in all.', () => (settings.engine === 'trino' ? QUERY_SLOTS : 0));
}
