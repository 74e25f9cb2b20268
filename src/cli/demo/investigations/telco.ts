import { pastCases, recentEvents, type Scenario } from './scenario.ts';

const CREWS = {
  'core-router-01': 'Backbone North',
  'core-router-02': 'Backbone South',
  'edge-router-01': 'Metro North',
  'edge-router-02': 'Metro North',
  'edge-router-03': 'Metro South',
};
const DEVICES = Object.keys(CREWS);

export const TELCO: Scenario = {
  domain: 'telco',
  alert: 'Subscribers of a made-up network report dropped calls.',
  events: () =>
    recentEvents((below, minutesAgo) => {
      const device = DEVICES[below(DEVICES.length)] ?? '';
      if (device === 'core-router-01' && minutesAgo < 12 && below(2) === 0) {
        return { device, loss_percent: 8 + below(20), message: 'CRC errors and low optical power on the uplink' };
      }
      if (below(250) === 0) return { device, loss_percent: 3, message: 'output queue congested' };
      return { device, loss_percent: below(5) / 10, message: 'interface polled' };
    }),
  filter: 'loss_percent > 2',
  subject: 'device',
  records: pastCases('TT', [
    ['Route flaps', 'A BGP session dropped whenever its hold timer ran out.', 'raise the hold timer'],
    ['Evening congestion', 'The output queue of an uplink was congested at peak hours.', 'add capacity'],
    ['Failing optic', 'Optical power fell, and CRC errors rose with it.', 'replace the transceiver'],
    ['Site outage', 'Mains power failed and the batteries drained.', 'send a generator'],
  ]),
  edges: [
    ['edge-router-01', 'uplink', 'core-router-01'],
    ['edge-router-02', 'uplink', 'core-router-01'],
    ['edge-router-03', 'uplink', 'core-router-02'],
    ['cell-site-11', 'backhaul', 'edge-router-01'],
    ['cell-site-12', 'backhaul', 'edge-router-02'],
    ['cell-site-13', 'backhaul', 'edge-router-03'],
  ],
  graph: { question: 'What is behind it?', direction: 'in', finding: 'These route through it' },
  dataset: {
    name: 'devices',
    owner: 'crew',
    records: Object.entries(CREWS).map(([device, crew]) => ({ device, crew })),
  },
};
