import { pastCases, recentEvents, type Scenario } from './scenario.ts';

const DEPARTMENTS = ['Sales', 'Finance', 'Support'];
const ACCOUNTS = Array.from({ length: 12 }, (_, index) => `user-${String(index + 1).padStart(3, '0')}`);

export const SOC: Scenario = {
  domain: 'soc',
  alert: 'Failed logins are rising at a made-up company.',
  events: () =>
    recentEvents((below, minutesAgo) => {
      const account = ACCOUNTS[below(ACCOUNTS.length)] ?? '';
      if (account === 'user-008' && minutesAgo < 12 && below(4) > 0) {
        const message = 'MFA push denied for a login from a new country';
        return { account, outcome: 'denied', address: `203.0.113.${below(8)}`, message };
      }
      const address = `192.0.2.${below(200)}`;
      if (below(250) === 0) return { account, outcome: 'denied', address, message: 'wrong password' };
      return { account, outcome: 'allowed', address, message: 'signed in' };
    }),
  filter: "outcome = 'denied'",
  subject: 'account',
  records: pastCases('SEC', [
    ['Password spraying', 'One wrong password was tried on every account.', 'block the addresses'],
    ['Lost laptop', 'A laptop with a cached login was left on a train.', 'wipe the device'],
    ['Invoice phishing', 'Mail with a macro reached the finance team.', 'quarantine the mail'],
    [
      'MFA fatigue',
      'With a stolen password, someone in another country sent push after push. Most were denied.',
      'end the sessions and reset the password',
    ],
  ]),
  edges: [
    ['user-008', 'member_of', 'group-finance'],
    ['user-008', 'uses', 'laptop-008'],
    ['user-001', 'member_of', 'group-sales'],
    ['group-finance', 'can_read', 'db-payroll'],
    ['group-finance', 'can_read', 'share-invoices'],
    ['group-sales', 'can_read', 'db-leads'],
  ],
  graph: { question: 'What can it reach?', direction: 'out', finding: 'It can reach' },
  dataset: {
    name: 'staff',
    owner: 'department',
    records: ACCOUNTS.map((account, index) => ({ account, department: DEPARTMENTS[index % DEPARTMENTS.length] ?? '' })),
  },
};
