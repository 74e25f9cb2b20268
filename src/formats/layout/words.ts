/** The words that tell names, totals, units and notes from data. */

import { filledTexts, type Row, wordCount } from './row.ts';

const anyOf = (words: string): string => words.trim().split(/\s+/).join('|').replaceAll('_', ' ');
const asWord = (pattern: string): string => String.raw`(?<![\p{L}\d])(?:${pattern})(?![\p{L}\d])`;

const NAMES = anyOf(`
  id key no name names title label type kind code date day week month year time amount price cost value count qty quantity
  description category status email phone address city country state region area store shop branch product item sku size
  customer client user account payee memo note notes comment text group team department age field column url role company
  datum betrag preis menge anzahl bezeichnung beschreibung land ort stadt kunde artikel filiale produkt jahr monat
  nom pays ville montant libellé produit année nombre fecha importe país ciudad producto región nome data importo naam bedrag`);
const IS_NAME = new RegExp(asWord(NAMES), 'iu');

const TOTALS = anyOf(`
  (?:sub-?|sous-|grand|eind|del|sotto|hoved|huvud|tussen|zwischen|gesamt)?tota(?:l|ls|le|li|les|is|ux|al|len|lt|lsum|lsumma|lbeløb) sum sums somme somma soma suma summa
  (?:gesamt|zwischen|end|teil|tages|monats|quartals|jahres)?summe gesamt(?:betrag|ergebnis)? insgesamt zusammen teilergebnis (?:del|slut|slutt|hoved)sum(?:ma)? välisumma loppusumma i_alt ialt
  yhteensä razem ogółem łącznie celkem součet spolu összesen (?:vég|rész)összeg mezisoučet ukupno skupaj kokku kopā iš_viso toplam σύνολο άθροισμα
  итого итог всего разом всього общо`);
const GRAND = anyOf('grand sub genel général general generale geral complessivo gesamt общий γενικό overall');
/** Ordinary words too, so that only exact arithmetic on long numbers makes them a total's. */
const FAINT_TOTALS = anyOf(
  'all overall result alle ergebnis résultat resultado risultato resultat összeg ensemble tous todos tutti',
);
const TOTAL_WORD = `${asWord(TOTALS)}|[合総总總小][計计]|합계`;
const IS_TOTAL = new RegExp(
  String.raw`^\P{L}*(?:(?:${GRAND})\P{L}*)?(?:${TOTAL_WORD})(?:\P{L}*(?:${GRAND}))?\P{L}*$`,
  'iu',
);
const HAS_TOTAL = new RegExp(TOTAL_WORD, 'iu');
const IS_FAINT_TOTAL = new RegExp(`^(?:${FAINT_TOTALS})$`, 'iu');
const HAS_FAINT_TOTAL = new RegExp(`^${asWord(FAINT_TOTALS)}|${asWord(FAINT_TOTALS)}$`, 'iu');
/** Quick, and true of all the text that the patterns above are. */
const MIGHT_BE_TOTAL = new RegExp(`${TOTALS}|${FAINT_TOTALS}|[計计]|합계`, 'i');

const STATISTICS =
  anyOf(`average avg mean median min minimum max maximum count durchschnitt mittelwert anzahl moyenne promedio
  media média gemiddelde medel średnia среднее`);
const IS_STATISTIC = new RegExp(String.raw`^(?:${STATISTICS})\P{L}*$`, 'iu');

const UNITS = anyOf(String.raw`
  [kmcdµμunMG]?(?:m|g|s|l|L|W|Wh|V|A|Pa|J|N|Hz|B|bar|mol)[23]? hPa t h hrs? min sec d days? yrs? years? K C F deg[CF]? degrees? in ft mi mph kph
  kn lbs? oz ha psi rpm dB pp[mb] pcs pct percent count number units? USD EUR GBP CHF JPY UTC thousands? millions? Anzahl Stück Tsd\.? Mio\.?`);
const IS_UNIT = new RegExp(
  String.raw`^(?:[[(].{1,20}[\])]|.{0,12}[%°²³‰].{0,12}|(?:in )?\p{Sc}[\w']{0,4}|(?:${UNITS})(?:[/·* ](?:${UNITS})(?:-[123])?){0,2}|(?:yy|YY|hh|HH|dd|DD)[\w:./ -]{2,18})$`,
  'u',
);

const NOTES = anyOf(`
  sources? notes? footnotes? remarks? legend quellen? hinweise? anmerkung(?:en)? stand fuente notas? fonte bron champ lecture
  källa kilde lähde źródło zdroj источник примечание`);
const ENDINGS = anyOf('generated exported printed created downloaded extracted last_updated end_of copyright erstellt');
const IS_NOTE = new RegExp(
  String.raw`^(?:(?:${NOTES})\s*:|(?:${ENDINGS})[\s:]|\*+\s|[†©¹²³]|#\s|[([]?(?:\d|[a-z])[)\]]\s|\(?\d+ (?:rows?|records?)\b)`,
  'iu',
);

/** The cells that are, or are mostly, a word that columns are often called. */
export function columnWordCount(row: Row): number {
  return filledTexts(row).filter((text) => text.length < 40 && wordCount(text) <= 2 && IS_NAME.test(text)).length;
}

export function hasColumnWord(row: Row): boolean {
  return columnWordCount(row) > 0;
}

/** `word` is such as "Total:", `phrase` such as "North total", and `faint` such as "All regions". */
export function totalLabel(text: string): 'word' | 'phrase' | 'faint' | undefined {
  if (text.length > 80 || !MIGHT_BE_TOTAL.test(text) || wordCount(text) > 7) return undefined;
  if (IS_TOTAL.test(text) || IS_FAINT_TOTAL.test(text)) return 'word';
  if (HAS_TOTAL.test(text)) return 'phrase';
  return wordCount(text) <= 3 && HAS_FAINT_TOTAL.test(text) ? 'faint' : undefined;
}

export function mightHoldTotal(line: string): boolean {
  return MIGHT_BE_TOTAL.test(line);
}

export function isStatistic(text: string): boolean {
  return IS_STATISTIC.test(text);
}

export function isUnit(text: string): boolean {
  return text.length < 40 && IS_UNIT.test(text);
}

export function startsAsNote(text: string): boolean {
  return IS_NOTE.test(text);
}
