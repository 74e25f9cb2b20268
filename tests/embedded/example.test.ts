import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { createMarket } from '../../examples/valuation/market.mjs';
import { useCistern } from '../support/server.ts';

const server = useCistern();
const TICKERS = 12;
const total = (values) => values.reduce((sum, value) => sum + value, 0);

function fairPrice({ free_cash_flow, growth, net_debt, shares }, closes) {
  const returns = closes.slice(1).map((close, day) => Math.log(close / closes[day]));
  const mean = total(returns) / returns.length;
  const rate = 0.06 + 0.1 * Math.sqrt((252 * total(returns.map((each) => (each - mean) ** 2))) / (returns.length - 1));
  const years = [1, 2, 3, 4, 5].map((year) => free_cash_flow * ((1 + growth) / (1 + rate)) ** year);
  return (total(years) + (years[4] * 1.02) / (rate - 0.02) - net_debt) / shares;
}

test('the valuation example ends with the ranking that plain arithmetic gives for its last day', async () => {
  const script = fileURLToPath(new URL('../../examples/valuation/run.mjs', import.meta.url));
  await promisify(execFile)(process.execPath, [script, `${server.url}/mcp`, String(TICKERS)]);

  const market = createMarket(TICKERS);
  const days = Array.from({ length: 253 }, market.nextDay).slice(-21);
  const valued = market.fundamentals.map((company, at) => {
    const closes = days.map((day) => day[at].close);
    return { ...days.at(-1)[at], fair: fairPrice(company, closes) };
  });
  const expected = valued.sort((a, b) => b.fair / b.close - a.fair / a.close);
  const agent = await server.agent('valuation-example');
  expect(await agent.rows('SELECT ticker, day, fair_price FROM ranking ORDER BY place')).toEqual(
    expected.map(({ ticker, day, fair }) => [ticker, day, expect.closeTo(fair, 1)]),
  );
});
