import { seededRandom } from './random.ts';

const REGIONS = ['North', 'South', 'East', 'West'];
const CUSTOMER_COUNT = 200;
const ORDER_COUNT = 100_000;

export const PRODUCTS = [
  { product_id: 1, product: 'Rain barrel', category: 'Storage', price_cents: 8900 },
  { product_id: 2, product: 'Header tank', category: 'Storage', price_cents: 14950 },
  { product_id: 3, product: 'Hand pump', category: 'Pumps', price_cents: 4575 },
  { product_id: 4, product: 'Solar pump', category: 'Pumps', price_cents: 12999 },
  { product_id: 5, product: 'Leaf filter', category: 'Fittings', price_cents: 1225 },
  { product_id: 6, product: 'Brass tap', category: 'Fittings', price_cents: 890 },
];

export function customers(): Record<string, unknown>[] {
  const below = seededRandom(1);
  return Array.from({ length: CUSTOMER_COUNT }, (_, index) => ({
    customer_id: index + 1,
    region: REGIONS[below(REGIONS.length)],
  }));
}

export function ordersCsv(): string {
  const below = seededRandom(2);
  const lines = Array.from({ length: ORDER_COUNT }, (_, index) => {
    const day = new Date(Date.UTC(2025, 0, 1 + below(365))).toISOString().slice(0, 10);
    return [index + 1, day, 1 + below(CUSTOMER_COUNT), 1 + below(PRODUCTS.length), 1 + below(5)].join(',');
  });
  return `order_id,ordered_on,customer_id,product_id,quantity\n${lines.join('\n')}\n`;
}
