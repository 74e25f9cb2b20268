/** Stands between a page and one tool. `handle(route)` gets the calls while it is set, except previews of an import. */
export async function intercept(page, tool, handle?) {
  const line = { handle, sent: [] };
  await page.route(`**/api/tools/${tool}`, (route) => {
    const args = route.request().postDataJSON();
    if (args.preview) return route.continue();
    line.sent.push(args);
    return line.handle ? line.handle(route) : route.continue();
  });
  return line;
}

/** The server does the work, and its reply never arrives. */
export async function loseReply(route) {
  await route.fetch();
  await route.abort();
}

/** Holds calls back until `release()`. */
export async function holdBack(page, tool) {
  const gate = {};
  const released = new Promise((resolve) => Object.assign(gate, { release: resolve }));
  const line = await intercept(page, tool, (route) => released.then(() => route.continue()));
  return { ...gate, sent: line.sent };
}

/** Makes the page believe that so much time has passed, without firing its timers. */
export async function skipTime(page, milliseconds) {
  await page.evaluate((skipped) => {
    const { now } = Date;
    Date.now = () => now() + skipped;
  }, milliseconds);
}
