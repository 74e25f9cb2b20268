import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Relation, Workspace } from '../../relations/relation.ts';
import type { ChartRequest } from './choose.ts';
import { drawPicture } from './picture.ts';
import { type ReducedChart, reduceToFigure } from './reduce.ts';

export interface WrittenChart {
  chosen: ReducedChart['chosen'];
  rowCount: number;
  warnings: string[];
  paths: { picture: string; figure: string };
}

export async function writeChart(
  { session, directory }: Workspace,
  relation: Relation,
  request: ChartRequest,
): Promise<WrittenChart> {
  const { chosen, figure, rowCount } = await reduceToFigure(session, relation, request);
  const { png, warnings } = await drawPicture(figure);
  const paths = { picture: join(directory, 'chart.png'), figure: join(directory, 'figure.json') };
  await Promise.all([writeFile(paths.picture, png), writeFile(paths.figure, JSON.stringify(figure))]);
  return { chosen, rowCount, warnings: [...figure.notes, ...warnings, ...relation.warnings], paths };
}
