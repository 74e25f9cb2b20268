import { useState } from 'preact/hooks';

const MOVES: Record<string, [down: number, right: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

interface GridControl {
  tabIndex: number;
  onFocus(): void;
  onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }): void;
}

/** Makes a table with a control in each cell one stop for Tab, in which the arrow keys move. Gives a control's props. */
export function useGridKeys(rowCount: number, columnCount: number): (row: number, column: number) => GridControl {
  const [last, setLast] = useState({ row: 0, column: 0 });
  const stop = { row: Math.min(last.row, rowCount - 1), column: Math.min(last.column, columnCount - 1) };
  return (row, column) => ({
    tabIndex: row === stop.row && column === stop.column ? 0 : -1,
    onFocus: () => setLast({ row, column }),
    onKeyDown(event) {
      const move = MOVES[event.key];
      if (!move || event.altKey || event.metaKey) return;
      event.preventDefault();
      const cell = event.currentTarget.closest('tbody')?.rows[row + move[0]]?.cells[column + move[1]];
      cell?.querySelector<HTMLElement>('button, input')?.focus();
    },
  });
}
