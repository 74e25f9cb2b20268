import { CisternError } from '../common/errors.ts';
import { shorten } from '../common/text.ts';
import { codePattern } from '../schema/codes.ts';
import { nameKey } from '../schema/names.ts';
import { type ColumnType, childrenOf, typeName } from '../schema/types.ts';
import { stageRelation } from './copy.ts';
import { alwaysFits, type Digits, exactCast, neededDigits } from './exact-cast.ts';
import { fieldAt } from './nested-sql.ts';
import type { Relation, Workspace } from './relation.ts';

/** A value that a type cannot hold exactly. Rows count from 1. */
export interface Misfit {
  row: number;
  column: string;
  text: string;
}

/** Rows whose values may have to be looked at before they are written. */
export class Prober {
  readonly #workspace: Workspace;
  #relation: Relation;
  #repeatable: boolean;

  /** Rows that are not `repeatable` are staged before the first look, so that what is checked is what is written. */
  constructor(workspace: Workspace, relation: Relation, { repeatable }: { repeatable: boolean }) {
    this.#workspace = workspace;
    this.#relation = relation;
    this.#repeatable = repeatable;
  }

  get relation(): Relation {
    return this.#relation;
  }

  columns(): Values[] {
    return this.#relation.columns.map(
      ({ name, type }, index) =>
        new Values(this.#workspace, name, name, type, async () => {
          const { from, columns } = await this.#settled();
          return `SELECT row_number() OVER () AS position, value FROM (SELECT ${columns[index]?.sql} AS value FROM ${from})`;
        }),
    );
  }

  async #settled(): Promise<Relation> {
    if (!this.#repeatable) this.#relation = await stageRelation(this.#workspace, this.#relation);
    this.#repeatable = true;
    return this.#relation;
  }
}

/** The values of one column, or of one part of a nested column, each with the position of its row. */
export class Values {
  readonly name: string;
  /** Where they are, such as `items[].price`. */
  readonly path: string;
  readonly type: ColumnType;
  readonly #workspace: Workspace;
  readonly #select: () => Promise<string>;

  constructor(workspace: Workspace, name: string, path: string, type: ColumnType, select: () => Promise<string>) {
    this.#workspace = workspace;
    this.name = name;
    this.path = path;
    this.type = type;
    this.#select = select;
  }

  /** In the order of `childrenOf`. */
  children(): Values[] {
    return childrenOf(this.type).map(({ name, type }, index) => {
      const isElement = this.type.kind === 'array';
      const list = isElement ? 'value' : `map_${name}s(value)`;
      const part = this.type.kind === 'row' ? fieldAt('value', index) : `unnest(${list})`;
      const select = async (): Promise<string> => `SELECT position, ${part} AS value FROM (${await this.#select()})`;
      return new Values(this.#workspace, name, isElement ? `${this.path}[]` : `${this.path}.${name}`, type, select);
    });
  }

  /** The first value, other than null, of which `condition` on `value` is true. */
  async find(condition = 'true'): Promise<Misfit | undefined> {
    const [found] = await this.#workspace.session.rows(
      `SELECT position, left(${exactCast('value', this.type, { kind: 'varchar' })}, 100) FROM (${await this.#select()})
       WHERE value IS NOT NULL AND ${condition} ORDER BY position LIMIT 1`,
    );
    return found && { row: Number(found[0]), column: this.path, text: String(found[1]) };
  }

  /** Text such as `007` or `+14155550123`, which a number would not keep. */
  findCode(): Promise<Misfit | undefined> {
    return this.find(`regexp_matches(value, '${codePattern(this.path)}')`);
  }

  findText(text: string): Promise<Misfit | undefined> {
    // SQL text cannot hold a NUL.
    return this.find(`value = decode(from_hex('${Buffer.from(text).toString('hex')}'))`);
  }

  /** A value that `exactCast` to the type would lose, at any depth. */
  async findMisfit(to: ColumnType): Promise<Misfit | undefined> {
    if (alwaysFits(this.type, to)) return undefined;
    const targets = this.#targetsIn(to);
    if (!targets) return this.find(`${exactCast('value', this.type, to)} IS NULL`);
    for (const [index, child] of this.children().entries()) {
      const target = targets[index];
      const misfit = await (target ? child.findMisfit(target) : child.find());
      if (misfit) return misfit;
    }
    return undefined;
  }

  /** The digits that hold every number here. */
  async digits(): Promise<Digits> {
    const { whole, scale } = neededDigits('CAST(value AS VARCHAR)');
    const [most] = await this.#workspace.session.rows(
      `SELECT max(${whole}), max(${scale}) FROM (${await this.#select()})`,
    );
    return { whole: Number(most?.[0] ?? 0), scale: Number(most?.[1] ?? 0) };
  }

  /** Where each child goes in a nested type of a matching shape. */
  #targetsIn(to: ColumnType): (ColumnType | undefined)[] | undefined {
    const parts = childrenOf(this.type);
    if (this.type.kind === 'row' && to.kind === 'map') {
      const fitsKey = (name: string): boolean => to.key.kind === 'varchar' || isIntegerKey(name, to.key);
      return parts.map(({ name }) => (fitsKey(name) ? to.value : undefined));
    }
    if (parts.length === 0 || this.type.kind !== to.kind) return undefined;
    const targets = new Map(childrenOf(to).map(({ name, type }) => [nameKey(name), type]));
    return parts.map(({ name }) => targets.get(nameKey(name)));
  }
}

function isIntegerKey(name: string, { kind }: ColumnType): boolean {
  if ((kind !== 'integer' && kind !== 'bigint') || !/^(0|-?[1-9]\d*)$/.test(name)) return false;
  return BigInt.asIntN(kind === 'integer' ? 32 : 64, BigInt(name)) === BigInt(name);
}

export function misfitError({ row, column, text }: Misfit, type: ColumnType, hint: string): CisternError {
  const value = JSON.stringify(shorten(text, 80));
  const message = `Row ${row}, column "${column}": ${value} does not fit ${typeName(type)} exactly.`;
  return new CisternError('bad_data', message, `Nothing was written. ${hint}`);
}
