import { Answerer } from '../../analyst/answerer.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Gateway } from '../../tools/gateway.ts';
import { printAnswer } from '../output/answer.ts';
import { print } from '../output/print.ts';
import type { Agent } from './agent.ts';
import { chapter, detail } from './narrate.ts';
import { rememberShop, showLineage } from './story.ts';

const TASK = `Join orders, customers and products into a dataset named sales, with each order's amount in dollars.
From that, derive a dataset named revenue_by_region. Export it as CSV, and say which region earns the most.`;

/** The shop's story, with a model in place of the script. */
export async function delegateStory(
  agent: Agent,
  gateway: Gateway,
  settings: Settings,
  stop: AbortSignal,
): Promise<void> {
  print(`${settings.analystModel} is asked which region of a made-up shop earns the most. A script loads the data.`);
  await rememberShop(agent);

  chapter('3. The model is given the task');
  detail(`${TASK}\n`);
  await printAnswer((emit) => new Answerer(settings).answer(gateway, { question: TASK, write: true }, stop, emit));

  chapter('4. What it built');
  const { datasets } = await agent.call<{ datasets: { name: string; source: string }[] }>('list_memory', {});
  const built = datasets.filter(({ source }) => source === 'derived');
  for (const { name } of built) await showLineage(agent, name, '');
  if (built.length === 0) detail('Nothing: the model derived no dataset.');
}
