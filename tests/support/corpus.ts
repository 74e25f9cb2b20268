import { readFileSync } from 'node:fs';

const fixture = (path) => readFileSync(new URL(`../fixtures/sql/${path}`, import.meta.url));

export function readCases(file: string) {
  return String(fixture(file))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Stores the tables that the corpus reads, as datasets of the agent's tenant. */
export async function rememberCorpus(agent) {
  for (const name of ['customers', 'events', 'order_items', 'orders']) {
    await agent.call('remember_dataset', { name, source: await agent.upload(fixture(`fixture/${name}.parquet`)) });
  }
}

/** Turns a value of Trino's wire format into the contract's spelling. */
export function fromWire(value, type) {
  if (value === null) return null;
  const element = /^array\((.*)\)$/.exec(type)?.[1];
  if (element) return value.map((item) => fromWire(item, element));
  if (!type.startsWith('time')) return value;
  const [, local, zone] = /^(.*?\d)(?: ([A-Z+-].*))?$/.exec(value);
  const [whole, digits = ''] = local.replace(' ', 'T').split('.');
  const fraction = digits.padEnd(Math.ceil(digits.length / 3) * 3, '0').replace(/(000)+$/, '');
  return (zone ? inUtc(whole, zone) : whole) + (fraction && `.${fraction}`) + (zone ? 'Z' : '');
}

function inUtc(local, timeZone) {
  const asUtc = new Date(`${local}Z`);
  const named = () => asUtc.toLocaleString('en', { timeZone, timeZoneName: 'longOffset' }).split('GMT')[1] || 'Z';
  return new Date(local + (/^[+-]/.test(timeZone) ? timeZone : named())).toISOString().slice(0, 19);
}
