import { MAX_ROW_BYTES } from '../../../relations/limits.ts';
import { cellTooLong } from '../../sheets/book.ts';

/** XML cannot carry control characters, so workbooks spell them as _x000D_. */
export function unescapeText(text: string): string {
  return text.replace(/_x([0-9a-f]{4})_/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Collects the text of a string: all its runs, but not the pronunciation that Japanese text carries. */
export class StringReader {
  private text = '';
  private inside = false;
  private phonetic = false;

  open(name: string): void {
    this.phonetic ||= name === 'rPh';
    this.inside = name === 't' && !this.phonetic;
  }

  add(text: string): void {
    if (this.inside) this.text += text;
    if (this.text.length > MAX_ROW_BYTES) throw cellTooLong();
  }

  close(name: string): void {
    this.inside = false;
    if (name === 'rPh') this.phonetic = false;
  }

  take(): string {
    const { text } = this;
    this.text = '';
    return text.includes('_x') ? unescapeText(text) : text;
  }
}
