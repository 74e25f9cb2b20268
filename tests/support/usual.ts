/** CI has half an hour on two cores. CISTERN_TEST_ALL=true adds what it has no time for. */
export const runsAll = Boolean(process.env.CISTERN_TEST_ALL);

/** Of slow cases that differ only in their back end or their input, a usual run has every `step`th. */
export function usual<Case>(cases: Case[], step = cases.length): Case[] {
  return runsAll ? cases : cases.filter((_, index) => index % step === 0);
}
