/** A made-up stock market. The same seed gives the same companies and prices. */

const SECTORS = ['energy', 'finance', 'health', 'industry', 'retail', 'technology'];
const DAY_MS = 86_400_000;

export function createMarket(tickerCount, seed = 7) {
  let state = seed;
  const between = (least, most) => {
    state = (state * 48_271) % 2_147_483_647;
    return least + ((most - least) * state) / 2_147_483_647;
  };
  const companies = Array.from({ length: tickerCount }, (_, index) => {
    const [shares, close] = [Math.round(between(2e7, 9e8)), between(10, 200)];
    const fundamentals = {
      ticker: `T${String(index).padStart(4, '0')}`,
      sector: SECTORS[index % SECTORS.length],
      shares,
      free_cash_flow: Math.round(shares * close * between(0.02, 0.09)),
      net_debt: Math.round(shares * close * between(-0.1, 0.3)),
      growth: Number(between(-0.02, 0.15).toFixed(3)),
    };
    return { fundamentals, close, swing: between(0.01, 0.06) };
  });
  let day = new Date('2025-01-01');

  return {
    fundamentals: companies.map(({ fundamentals }) => fundamentals),
    /** Each company's closing price on the next weekday. */
    nextDay() {
      do day = new Date(day.getTime() + DAY_MS);
      while ([0, 6].includes(day.getUTCDay()));
      const date = day.toISOString().slice(0, 10);
      return companies.map((company) => {
        company.close *= Math.exp(between(-company.swing, company.swing));
        return { ticker: company.fundamentals.ticker, day: date, close: Number(company.close.toFixed(2)) };
      });
    },
  };
}
