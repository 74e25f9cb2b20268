import { pastCases, recentEvents, type Scenario } from './scenario.ts';

const TEAMS = {
  'svc-web': 'Storefront',
  'svc-checkout': 'Storefront',
  'svc-orders': 'Fulfilment',
  'svc-shipping': 'Fulfilment',
  'svc-payments': 'Billing',
  'svc-search': 'Discovery',
};
const SERVICES = Object.keys(TEAMS);

export const SRE: Scenario = {
  domain: 'sre',
  alert: 'Customers of a made-up shop see errors.',
  events: () =>
    recentEvents((below, minutesAgo) => {
      const service = SERVICES[below(SERVICES.length)] ?? '';
      if (service === 'svc-orders' && minutesAgo < 12 && below(2) === 0) {
        return { service, status: 503, latency_ms: 2000 + below(900), message: 'database connection pool exhausted' };
      }
      if (below(250) === 0) return { service, status: 502, latency_ms: below(90), message: 'upstream reset' };
      return { service, status: 200, latency_ms: 20 + below(120), message: 'request served' };
    }),
  filter: 'status >= 500',
  subject: 'service',
  records: pastCases('INC', [
    ['Expired certificate', 'TLS handshakes failed at the gateway.', 'renew the certificate'],
    ['Pool ran dry', 'A release leaked database connections until the pool was exhausted.', 'roll back the release'],
    ['Slow database', 'A missing index made order lookups scan the table.', 'add the index'],
    ['Upstream resets', 'The load balancer reset idle connections.', 'shorten the keep-alive'],
  ]),
  edges: [
    ['svc-web', 'calls', 'svc-checkout'],
    ['svc-web', 'calls', 'svc-search'],
    ['svc-checkout', 'calls', 'svc-orders'],
    ['svc-checkout', 'calls', 'svc-payments'],
    ['svc-shipping', 'calls', 'svc-orders'],
    ['svc-orders', 'reads', 'db-orders'],
  ],
  graph: { question: 'What breaks with it?', direction: 'in', finding: 'These depend on it' },
  dataset: {
    name: 'services',
    owner: 'team',
    records: Object.entries(TEAMS).map(([service, team]) => ({ service, team })),
  },
};
