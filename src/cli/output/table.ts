import stringWidth from 'string-width';
import { harmlessLine } from './harmless.ts';

const GAP = '  ';

export interface PrintedColumn {
  title: string;
  alignRight?: boolean;
}

export function formatValue(value: unknown): string {
  if (value === null || value === undefined) return 'NULL';
  return harmlessLine(typeof value === 'string' ? value : JSON.stringify(value));
}

/** Aligns by the width that a terminal gives each character. Cells are never cut. */
export function formatTable(columns: readonly PrintedColumn[], rows: readonly (readonly unknown[])[]): string {
  const laidOut = columns.map(({ title, alignRight }, index) => {
    const cells = [title, ...rows.map((row) => row[index])].map(formatValue);
    const width = cells.reduce((widest, cell) => Math.max(widest, stringWidth(cell)), 1);
    const [heading = '', ...body] = cells.map((cell) => pad(cell, width, alignRight));
    return [heading, '─'.repeat(width), ...body];
  });
  return Array.from({ length: rows.length + 2 }, (_, line) =>
    laidOut
      .map((column) => column[line])
      .join(GAP)
      .trimEnd(),
  ).join('\n');
}

function pad(text: string, width: number, alignRight = false): string {
  const padding = ' '.repeat(width - stringWidth(text));
  return alignRight ? padding + text : text + padding;
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
