import { request } from 'undici';
import { bodyOf } from '../support/transfer.mjs';

/** Trino over its own protocol, reading the very tables that Cistern keeps in `schema`. */
export function withTrino(url, schema, use) {
  const headers = {
    'x-trino-user': 'admin',
    'x-trino-catalog': 'cistern',
    'x-trino-schema': schema ?? 'none',
    // Cistern leaves these out too.
    'x-trino-session': 'cistern.collect_extended_statistics_on_write=false',
  };
  const ask = async (address, options) => (await bodyOf(request(address, { ...options, headers }))).json();

  async function rows(sql) {
    const all = [];
    for (let page = await ask(`${url}/v1/statement`, { method: 'POST', body: sql }); ; page = await ask(page.nextUri)) {
      if (page.error) throw new Error(page.error.message);
      all.push(...(page.data ?? []));
      if (!page.nextUri) return all;
    }
  }
  return use({ rows });
}
