import type { Answer, Emit, ToolCall } from '../../analyst/answer.ts';
import { harmlessText } from './harmless.ts';
import { printRemark } from './print.ts';
import { countOf } from './table.ts';

/** Prints the model's words as they come. What it did goes to stderr. */
export async function printAnswer(ask: (emit: Emit) => Promise<Answer>): Promise<Answer> {
  let inLine = false;
  const endLine = (): void => {
    if (inLine) process.stdout.write('\n');
    inLine = false;
  };
  const answer = await ask((event) => {
    if (event.type === 'text') {
      process.stdout.write(harmlessText(inLine ? event.text : event.text.trimStart()));
      inLine = true;
    } else if (event.type === 'tool_result') {
      endLine();
      printRemark(describeCall(event));
    }
  }).finally(endLine);
  for (const warning of answer.warnings) printRemark(`warning: ${warning}`);
  printRemark(`Confidence ${answer.confidence} of 10; ${countOf(answer.usage.total_tokens, 'token')}`);
  return answer;
}

function describeCall({ tool, sql, error, latency_ms }: ToolCall): string {
  const lines = [`→ ${tool} (${Math.round(latency_ms)} ms)`, sql, error && `${error.code}: ${error.message}`];
  return lines.filter(Boolean).join('\n').replaceAll('\n', '\n  ');
}
