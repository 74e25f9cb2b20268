import { afterAll, beforeAll } from 'vitest';
import { quoteText } from '../../src/common/sql.ts';
import { stageAppend } from '../../src/relations/append.ts';
import { scanTable } from '../../src/relations/scan.ts';
import { storableRelation } from '../../src/relations/storable.ts';
import { writeTable } from '../../src/relations/write.ts';
import { typeName } from '../../src/schema/types.ts';
import { openWorkspace } from '../support/workspace.ts';

/** One workspace for a test file, and the steps from a query or a relation to stored rows. */
export function useTables() {
  const workspace = {} as Awaited<ReturnType<typeof openWorkspace>>;
  beforeAll(async () => void Object.assign(workspace, await openWorkspace()));
  afterAll(() => workspace.close());

  async function relationOf(sql, options?) {
    const prepared = await workspace.session.connection.prepare(sql);
    const columns = Array.from({ length: prepared.columnCount }, (_, index) => ({
      name: prepared.columnName(index),
      sql: `c${index}`,
      type: prepared.columnType(index),
    }));
    prepared.destroySync();
    const from = `query(${quoteText(sql)}) AS q(${columns.map((column) => column.sql).join(', ')})`;
    return storableRelation(workspace, from, columns, options);
  }

  async function append(relation, base) {
    const { added, rewritten, ...staged } = await stageAppend(workspace, relation, { ...base, sizeBytes: 0 });
    return { ...staged, files: [...(rewritten ?? []), ...added], extendsBase: !rewritten };
  }

  /** Writes a relation or a query, and reads the whole version back as text. */
  async function store(source, base?) {
    const relation = typeof source === 'string' ? await relationOf(source) : source;
    const staged = await (base ? append(relation, base) : writeTable(workspace, relation));
    const paths = [...(staged.extendsBase ? base.paths : []), ...staged.files.map((file) => file.path)];
    const scan = scanTable({ columns: staged.columns, paths });
    return {
      ...staged,
      paths,
      names: staged.columns.map((column) => column.name),
      types: staged.columns.map((column) => typeName(column.type)),
      rows: await workspace.session.rows(`SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ${scan} LIMIT 1000`),
    };
  }

  return { workspace, relationOf, store };
}
