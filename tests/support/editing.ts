import { csv } from './datasets.ts';

const ORDERS = 'id,city,qty,price,day\n1,Olso,2,10.50,2024-01-05\n2,Bergen,1,99.99,2024-01-03\n3,Olso,5,,2024-01-04';
const TYPES = { id: 'integer', qty: 'integer', price: 'decimal(4,2)' };

/** A new tenant with the dataset `t`, and short forms for calls on it. */
export async function withTable(server, data = ORDERS, types: object = TYPES) {
  const agent = await server.agent();
  await agent.call('remember_dataset', { name: 't', source: csv(data), types });
  return Object.assign(agent, {
    edit: (args) => agent.call('update_dataset', { name: 't', ...args }),
    refusal: (args) => agent.failure('update_dataset', { name: 't', ...args }),
    append: (text, args = {}) =>
      agent.call('remember_dataset', { name: 't', source: csv(text), mode: 'append', ...args }),
    /** In the order in which they are stored. */
    stored: async () => (await agent.call('recall_dataset', { name: 't' })).rows,
    inspect: () => agent.call('inspect_dataset', { name: 't' }),
    diff: (args = {}) => agent.call('diff_dataset', { name: 't', ...args }),
  });
}
