import type { NumberStyle } from '../xlsx/read/numbers.ts';
import type { XmlAttributes } from '../zip/xml.ts';

const PLAIN: NumberStyle = { kind: 'number' };
const MAX_CODE_WIDTH = 40;
const MAX_ANCESTORS = 10;

/** What an OpenDocument file's styles say about its values and its sheets. */
export class OdsStyles {
  private readonly formats = new Map<string, NumberStyle>();
  private readonly cellStyles = new Map<string, { format?: string; parent?: string }>();
  private readonly hiddenTables = new Set<string>();
  /** The style or format that is being defined. */
  private current = { element: '', name: '' };

  /** Takes each element that opens outside the sheets. */
  add(element: string, attributes: XmlAttributes): void {
    const opened = attributes['style:name'];
    if (opened !== undefined) this.current = { element, name: opened };
    const { name, element: owner } = this.current;
    if (element === 'style' && attributes['style:family'] === 'table-cell') {
      const [format, parent] = [attributes['style:data-style-name'], attributes['style:parent-style-name']];
      this.cellStyles.set(name, { format, parent });
    } else if (element === 'table-properties' && attributes['table:display'] === 'false') this.hiddenTables.add(name);
    else if (element === 'time-style') {
      this.formats.set(name, { kind: attributes['number:truncate-on-overflow'] === 'false' ? 'elapsed' : 'time' });
    } else if (owner === 'date-style' && element === 'hours') this.formats.set(name, { kind: 'timestamp' });
    else if (owner === 'number-style' && element === 'number' && !this.formats.has(name)) {
      this.formats.set(name, digitsStyle(attributes));
    } else if (owner === 'number-style' && element.endsWith('text')) this.formats.set(name, PLAIN);
  }

  hidesTable(style: string | undefined): boolean {
    return style !== undefined && this.hiddenTables.has(style);
  }

  numberStyle(cellStyle: string | undefined): NumberStyle {
    let name = cellStyle;
    for (let step = 0; name !== undefined && step < MAX_ANCESTORS; step++) {
      const { format, parent } = this.cellStyles.get(name) ?? {};
      if (format !== undefined) return this.formats.get(format) ?? PLAIN;
      name = parent;
    }
    return PLAIN;
  }
}

/** The format 00000 makes a code. */
function digitsStyle(attributes: XmlAttributes): NumberStyle {
  const width = Number(attributes['number:min-integer-digits']);
  const isBare = !Number(attributes['number:decimal-places']) && attributes['number:grouping'] !== 'true';
  return isBare && width >= 2 && width <= MAX_CODE_WIDTH ? { kind: 'code', width } : PLAIN;
}
