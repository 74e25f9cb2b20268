/** Rounds toward the past. DuckDB's own casts round to the nearest, which can move a value into the next day. */
export function floorDivide(count: string, divisor: number): string {
  return `(${count} // ${divisor} - CAST(${count} % ${divisor} < 0 AS BIGINT))`;
}

/** ISO 8601 text, such as `P1Y2M3DT4H5M6.5S`, in which each negative part carries its own sign. */
export function isoDuration(months: string, days: string, nanoseconds: string): string {
  const part = (count: string, unit: string): string => `coalesce(nullif(${count}, 0) || '${unit}', '')`;
  const rest = `(${nanoseconds} % 60000000000)`;
  const seconds = `rtrim(rtrim(CAST(CAST(${rest} AS DECIMAL(18,0)) * 0.000000001 AS VARCHAR), '0'), '.')`;
  const clock = [
    part(`${nanoseconds} // 3600000000000`, 'H'),
    part(`${nanoseconds} // 60000000000 % 60`, 'M'),
    `CASE WHEN ${rest} = 0 THEN '' ELSE ${seconds} || 'S' END`,
  ];
  const calendar = [part(`${months} // 12`, 'Y'), part(`${months} % 12`, 'M'), part(days, 'D')];
  const parts = `${calendar.join(' || ')} || rtrim('T' || ${clock.join(' || ')}, 'T')`;
  const zero = `${months} = 0 AND ${days} = 0 AND ${nanoseconds} = 0`;
  return `CASE WHEN ${zero} THEN 'PT0S' WHEN NOT (${zero}) THEN 'P' || ${parts} END`;
}

export function intervalText(interval: string): string {
  const minutes = `CAST(hour(${interval}) * 60 + minute(${interval}) AS HUGEINT)`;
  return isoDuration(
    `(year(${interval}) * 12 + month(${interval}))`,
    `day(${interval})`,
    `(${minutes} * 60000000000 + microsecond(${interval}) * 1000)`,
  );
}
