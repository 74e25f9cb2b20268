import { SOC } from './soc.ts';
import { SRE } from './sre.ts';
import { TELCO } from './telco.ts';

export const SCENARIOS = { sre: SRE, telco: TELCO, soc: SOC };

export type ScenarioName = keyof typeof SCENARIOS;
