/** Each dataset is derived from `prices`, `fundamentals` and those above it. */
export const PIPELINE = {
  returns: `
    SELECT ticker, day, close, ln(CAST(close AS double) / lag(close) OVER (PARTITION BY ticker ORDER BY day)) AS log_return
    FROM prices`,

  // Over the last 20 trading days, scaled to a year of 252.
  volatility: `
    SELECT ticker, day, close, sqrt(252) * stddev_samp(log_return) OVER (
      PARTITION BY ticker ORDER BY day ROWS BETWEEN 19 PRECEDING AND CURRENT ROW) AS volatility
    FROM returns`,

  // Five years of growth, then 2% for ever. A more volatile share is discounted more.
  valuations: `
    WITH latest AS (
      SELECT ticker, day, close, 0.06 + 0.1 * volatility AS rate
      FROM volatility WHERE day = (SELECT max(day) FROM volatility)
    ), years AS (
      SELECT latest.*, sector, shares, net_debt, year, free_cash_flow * power((1 + growth) / (1 + rate), year) AS present
      FROM latest JOIN fundamentals ON fundamentals.ticker = latest.ticker
        CROSS JOIN (VALUES (1), (2), (3), (4), (5)) AS ahead(year)
    )
    SELECT ticker, sector, day, close,
      (sum(present) + sum(present * 1.02 / (rate - 0.02)) FILTER (WHERE year = 5) - net_debt) / shares AS fair_price
    FROM years GROUP BY ticker, sector, day, close, shares, net_debt`,

  ranking: `
    SELECT rank() OVER (ORDER BY fair_price / close DESC) AS place, ticker, sector, day, close,
      round(fair_price, 2) AS fair_price
    FROM valuations`,
};
