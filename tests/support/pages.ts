/** The rows of every page, by the offsets that the replies advise. */
export async function readPages(ask) {
  const rows = [];
  for (let offset = 0; !Number.isNaN(offset); ) {
    const page = await ask(offset);
    rows.push(...page.rows);
    offset = Number(/Pass offset (\d+)/.exec(page.warnings.join())?.[1]);
  }
  return rows;
}
