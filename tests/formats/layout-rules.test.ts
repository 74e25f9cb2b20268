import { describe, expect, test } from 'vitest';
import { ABOVE_RULES } from '../../src/formats/layout/above.ts';
import { BELOW_RULES } from '../../src/formats/layout/below.ts';
import { FIRST_ROW_RULES } from '../../src/formats/layout/first-row.ts';
import { GROUP_RULES } from '../../src/formats/layout/header-rows.ts';
import { TOTAL_RULES } from '../../src/formats/layout/totals/find.ts';
import { workbookOf } from '../support/xlsx.ts';
import { failure, sourceReader } from './source-reader.ts';

const { read } = sourceReader();
/** In these files a slash ends a line. */
const file = (text) => `${text.replaceAll(' / ', '\n').replaceAll(/^_$/gm, '')}\n`;
const merged = (rows, merges) => workbookOf({ Data: rows }, { merges });
const DATASET = { existing: { id: 'int', 2020: 'int' } };

/** A file, then its names and the values of its first column. Each rule has one that it acts on, and one that it must leave alone. */
const RULES = {
  comment: [
    ['# a, b / # c / day,rain / 1,2 / # page 2 / 3,4', 'day,rain', '1,3'],
    ['# day,rain / 1,2 / 3,4', '# day,rain', '1,3'],
    ['#,name / 1,Ann / 2,Bo', '#,name', '1,2'],
    ['colour,n / #ff0000,1 / # 2,2', 'colour,n', '#ff0000,# 2'],
  ],
  title: [
    ['Acme Inc, / Profit and Loss, / _ / ,Total / Sales,1000 / Fees,500', 'column_1,Total', 'Sales,Fees'],
    ['ACME Ltd,Sales, / name,city,amount / Ann,Rome,1', 'name,city,amount', 'Ann'],
    ['Staff list,, / Who,Where,What / Ann,Rome,cook', 'Who,Where,What', 'Ann'],
    ['Daily readings, / _ / 1,2 / 3,4', 'column_1,column_2', '1,3'],
    ['who,score, / Bo,absent,ill / Cy,3,', 'who,score,column_3', 'Bo,Cy'],
    [',who,score / x,Bo,absent / y,Cy,3', 'column_1,who,score', 'x,y'],
  ],
  wordyTitle: [
    ['Staff list,ACME / name,city,role / Ann,Rome,cook', 'name,city,role', 'Ann'],
    ['field name,type / date,text / id,number', 'field name,type', 'date,id'],
  ],
  labelledDetail: [
    ['Account:,DE12 / Owner:,Ann / Payee,Sum / Bo,1', 'Payee,Sum', 'Bo'],
    ['Account:,DE12 / _ / Date,Amount', 'Date,Amount', ''],
    ['Who:,Score: / Bo,absent / Cy,3', 'Who:,Score:', 'Bo,Cy'],
  ],
  figure: [
    ['Account,123,GBP / Date,Payee,Amount / 2025-01-31,Bo,1', 'Date,Payee,Amount', '2025-01-31'],
    ['Balance,100 / _ / Name,Amount / Ann,1', 'Name,Amount', 'Ann'],
    ['1,2 / 3,4 / x,y / 5,6 / 7,8', 'column_1,column_2', '1,3,x,5,7'],
    ['who,score 2023 / Ann,absent / Bo,3', 'who,score 2023', 'Ann,Bo'],
  ],
  summaryBlock: [
    [
      'Account,Currency,Opening, / 123,EUR,5.00, / ,,, / Day,Payee,In,Out / 2025-01-31,Bo,1,2',
      'Day,Payee,In,Out',
      '2025-01-31',
    ],
    ['who,score / Ann,1 / _ / Bo,absent / Cy,3', 'who,score', 'Ann,Bo,Cy'],
  ],
  datasetsNames: [
    ['id,2020 / 1,2019', 'id,2020', '1', DATASET],
    ['7,2019 / 1,2018', '2020,id', '7,1', DATASET],
  ],
  unlikeItsColumn: [
    ['area,2025-01-31,50% / North,1,2', 'area,2025-01-31,50%', 'North'],
    ['Ann,N/A,1 / Bo,2,3', 'column_1,column_2,column_3', 'Ann,Bo'],
  ],
  likeTheLastFile: [
    ['Ann,Rome / Bo,Pisa', 'column_1,column_2', 'Ann,Bo', { remembered: { header: false } }],
    ['who,n / Bo,1', 'who,n', 'Bo', { remembered: { header: false } }],
  ],
  years: [
    ['Census / _ / Country,2023,2024,Total / Peru,2010,5,2015', 'Country,2023,2024,Total', 'Peru'],
    ['store,2023,2024 / East,2010,1999', 'store,2023,2024', 'East'],
    ['Ann,1950,2010 / Bo,1890,1960', 'column_1,column_2,column_3', 'Ann,Bo'],
  ],
  numberedColumns: [
    ['Modell,1,2,3 / Alto,120,135,150', 'Modell,1,2,3', 'Alto'],
    ['size,36,38 / Boot,3,1', 'size,36,38', 'Boot'],
    ['Ann,1,2,3 / Bo,4,5,6', 'column_1,column_2,column_3,column_4', 'Ann,Bo'],
    ['1,2,3 / 40,70,95', 'column_1,column_2,column_3', '1,40'],
  ],
  dataAboveData: [
    ['Ann,5 / Bo,7', 'column_1,column_2', 'Ann,Bo'],
    ['who,7 / Ann,x', 'who,7', 'Ann'],
  ],
  nullAboveData: [
    ['Ann,NULL,Rome / Bo,19,Oslo', 'column_1,column_2,column_3', 'Ann,Bo'],
    ['name,NA / x,19', 'name,NA', 'x'],
  ],
  shapeOfItsColumn: [
    ['INV-1001,Ann / INV-1002,Bo', 'column_1,column_2', 'INV-1001,INV-1002'],
    ['Q1,Q2 / A1,B2', 'Q1,Q2', 'A1'],
  ],
  valueRecurs: [
    ['Ann,open,gold / Bo,open,tin / Cy,shut,gold', 'column_1,column_2,column_3', 'Ann,Bo,Cy'],
    ['name,type / name,string / age,int', 'name,type', 'name,age'],
  ],
  gapAboveData: [
    ['Ann,,Rome / Bo,19,Oslo', 'column_1,column_2,column_3', 'Ann,Bo', { header: false }],
    [',Who,Where / 0,Bo,Oslo', 'column_1,Who,Where', '0'],
  ],
  mergedGroups: [
    [
      merged(
        [
          ['Who', null, 'Where', null, null],
          ['First', 'Last', 'Town', 'Land', 'Age'],
          ['a', 'b', 'c', 'd', 1],
        ],
        ['A1:B1', 'C1:D1'],
      ),
      'Who First,Who Last,Where Town,Where Land,Age',
      'a',
    ],
    [merged([['Sales report'], ['id', 'n'], ['a', 1]], ['A1:B1']), 'id,n', 'a'],
  ],
  repeatedNames: [
    [
      ',2023,,2024, / Area,Units,Sum,Units,Sum / North,1,2,3,4',
      'Area,2023 Units,2023 Sum,2024 Units,2024 Sum',
      'North',
    ],
    [
      'Area,Sales,,Costs, / ,2023,2024,2023,2024 / North,1,2,3,4',
      'Area,Sales 2023,Sales 2024,Costs 2023,Costs 2024',
      'North',
    ],
    ['who,q1,q2 / Ann,absent,absent / Bo,1,2', 'who,q1,q2', 'Ann,Bo'],
  ],
  interlocking: [
    ['Report / _ / Area,Town,Sales, / ,,Units,Sum / North,Hull,1,2', 'Area,Town,Sales Units,Sales Sum', 'North'],
    ['id,who, / ,Bo,x / 2,Cy,y', 'id,who,column_3', ',2'],
  ],
  repeatedGroups: [
    [',Sales,Sales / Area,Units,Sum / North,1,2', 'Area,Sales Units,Sales Sum', 'North'],
    ['id,n,n / a,1,2', 'id,n,n_2', 'a'],
  ],
  spacedGroups: [
    [
      ',Sales,,Costs, / Area,Units,Sum,Fixed,Other / North,1,2,3,4',
      'Area,Sales Units,Sales Sum,Costs Fixed,Costs Other',
      'North',
    ],
    ['Report,,,March 2026 / Area,Units,Sum,Tax / North,1,2,3', 'Area,Units,Sum,Tax', 'North'],
  ],
  units: [
    ['time,speed,temp / s,m/s,°C / 1,2,3', 'time,speed,temp', '1'],
    ['site,depth / ,[fathom] / A,3', 'site,depth', 'A'],
    ['day,rain / ,mm / 1,2', 'day,rain mm', '1', { header_rows: 2 }],
    ['who,score / ,absent / Bo,3', 'who,score', ',Bo'],
    ['who,grade / Ann,F / Bo,3', 'who,grade', 'Ann,Bo'],
  ],
  repeatedHeader: [
    ['id,n / a,1 / b,2 / id,n / c,3', 'id,n', 'a,b,c'],
    ['name,type / name,type / age,int', 'name,type', 'name,age'],
  ],
  markedNote: [
    ['id,n / a,1 / *NSYNC CD,', 'id,n', 'a,*NSYNC CD'],
    ['id,n / a,1 / Source: a count / * estimated', 'id,n', 'a'],
    ['id,n / a,1 / Source: a count,2', 'id,n', 'a,Source: a count'],
  ],
  sentence: [
    ['id,n / a,1 / _ / Figures are not yet final, / Statistics Office,', 'id,n', 'a'],
    ['id,n / a,1 / _ / Bo Berg,', 'id,n', 'a,Bo Berg'],
    ['id,n / a,1 / The Lord of the Rings,', 'id,n', 'a,The Lord of the Rings'],
  ],
  likeTheLastFooter: [
    ['id,n / a,1 / Net 2025,4', 'id,n', 'a', { remembered: { footer: ['net'] } }],
    ['id,n / Net,4 / a,1', 'id,n', 'Net,a', { remembered: { footer: ['net'] } }],
  ],
  ruler: [
    ['id,name / --,---- / 1,a', 'id,name', '1'],
    ['id,name / -,- / 1,a', 'id,name', ',1'],
  ],
  pivot: [
    ['k,n / North,30 / a,10 / b,20 / South,9 / c,9 / d,0 / Grand Total,39', 'k,n', 'a,b,c,d'],
    ['k,n / Total,0', 'k,n', ''],
    ['k,n / North,30 / a,10 / b,20 / South,9 / Total,39', 'k,n', 'North,a,b,South,Total'],
  ],
  statistic: [
    ['id,n / a,1 / b,3 / Total,4 / Average,2 / Max,3', 'id,n', 'a,b'],
    ['who,n / Ann,1 / _ / Max,3', 'who,n', 'Ann,Max'],
  ],
  wordsInTypedColumn: [
    ['day,who,n / 2025-01-30,a,1 / 2025-01-31,b,2 / Closing balance,,103', 'day,who,n', '2025-01-30,2025-01-31'],
    ['day,who,n / 2025-01-30,a,1 / 2025-01-31,b,2 / pending,c,4', 'day,who,n', '2025-01-30,2025-01-31,pending'],
  ],
  shortRows: [
    ['day,out,in / 2025-01-30,5 / 2025-01-31,,7', 'day,out,in', '2025-01-30,2025-01-31'],
    ['a,b,c / 1,2,3 / 4', 'a,b,c', '1,4', { bad_rows: 'pad' }],
  ],
  word: [
    ['k,ref,n / a,,1 / b,0342,2 / Total,0342,9', 'k,ref,n', 'a,b,Total'],
    ['firm,n / Shell,100 / BP,200 / Total,300 / Esso,50', 'firm,n', 'Shell,BP,Total,Esso'],
    ['k,n / a,104 / b,209 / Total,313 / Net,50', 'k,n', 'a,b,Net'],
    ['Navn,Beløb / A,10 / B,25 / Hovedtotal,35', 'Navn,Beløb', 'A,B'],
    ['k,code,n / a,342,1.5 / Total,342,38.63', 'k,code,n', 'a,Total'],
    ['day,n / 2025-01-30,1 / 2025-01-31,2 / Total,', 'day,n', '2025-01-30,2025-01-31'],
    ['land,n / Insgesamt,30 / A,10 / B,20', 'land,n', 'A,B'],
    ['land;n;share / A;1.000,50;33,3% / B;2.000,25;66,6% / Total général :;3.000,75;100,0%', 'land,n,share', 'A,B'],
    ['land,n,mean / A,105,1.5 / B,210,2.5 / Итого,315,2.0', 'land,n,mean', 'A,B'],
    ['firm,n / Shell,12 / Total,17 / Esso,30 / Total,59', 'firm,n', 'Shell,Total,Esso'],
    [
      'year,sex,n / 2020,Total,3 / 2020,F,1 / 2020,M,2 / 2021,Total,9 / 2021,F,4 / 2021,M,5',
      'year,sex,n',
      '2020,2020,2021,2021',
    ],
    ['land,n / A,10 / B,20 / Total,30', 'land,n', 'A,B,Total', { totals: 'keep' }],
    ['firm,n / Shell,12 / Esso,17 / Total,17', 'firm,n', 'Shell,Esso,Total'],
    [
      'day,who,n / 2025-01-01,a,1 / 2025-01-02,b,2 / 2025-01-03,Total,3',
      'day,who,n',
      '2025-01-01,2025-01-02,2025-01-03',
    ],
  ],
  phrase: [
    ['k,n / N,1 / N,2 / N Ergebnis,3 / S,7 / S Ergebnis,7 / Gesamtergebnis,10', 'k,n', 'N,N,S'],
    ['k,n,m / a,1,5 / b,2,6 / Total Wine,3,-2', 'k,n,m', 'a,b,Total Wine'],
    [
      'k,n / a,1 / b,2 / Summe X,3 / c,4 / Summe Y,4 / Summe Nord,7 / d,5 / e,6 / Summe Süd,11 / Gesamt,18',
      'k,n',
      'a,b,c,d,e',
    ],
    ['k,n / X total,3 / a,1 / b,2 / Y total,9 / c,4 / d,5 / Grand total,12', 'k,n', 'a,b,c,d'],
    [
      'k,n / a,1 / b,2 / Total Wine,3 / c,9 / Total Wine,4 / Total Wine,5',
      'k,n',
      'a,b,Total Wine,c,Total Wine,Total Wine',
    ],
    ['k,n / a,1 / b,2 / X total,3 / c,4 / Y total,4 / Total,14', 'k,n', 'a,b,c'],
    ['k,n / a,1 / b,2 / All good,3', 'k,n', 'a,b,All good'],
  ],
  unlabelled: [
    ['id,who / 1,a / 2,b / 3,', 'id,who', '1,2,3'],
    ['k,n / a,1 / b,2 / ,3 / c,4 / d,5 / ,9 / ,12', 'k,n', 'a,b,c,d'],
    ['id,n / 1,10 / 2,20 / ,30', 'id,n', '1,2'],
    ['k,n / a,1 / b,2 / ,3 / c,4', 'k,n', 'a,b,,c'],
    ['k,n / a,1 / ,2 / ,3', 'k,n', 'a,,'],
    ['k,n / a,5 / ,5', 'k,n', 'a,'],
  ],
  group: [
    ['g,k,n / A,a,1 / A,b,2 / A,,3 / B,c,4 / B,,4', 'g,k,n', 'A,A,B'],
    ['g,k,n / A,a,1 / A,b,2 / A,,3', 'g,k,n', 'A,A,A'],
  ],
};

test('every rule has its files', () => {
  const named = [ABOVE_RULES, FIRST_ROW_RULES, GROUP_RULES, BELOW_RULES, TOTAL_RULES].flatMap(Object.keys);
  expect(Object.keys(RULES)).toEqual(expect.arrayContaining(named));
});

describe.each(Object.entries(RULES))('%s', (_, files) => {
  test.each(files)('%s', async (content, names, values, options = {}) => {
    const result = await read(typeof content === 'string' ? file(content) : await content, options);
    expect([result.names.join(), result.values.join()]).toEqual([names, values]);
  });
});

test.each([
  ['Ann,open / Bo,open / Cy,shut', 'header or a row of data', 'options.header'],
  ['Ann,,Rome / Bo,19,Oslo', 'header or a row of data', 'options.header'],
  ['Ann,1,2,3 / Bo,3,1,7', 'header or a row of data', 'options.header'],
  ['k,n,m / Key,Zahl,Menge / a,1,2', 'Lines 1 and 2 both', 'header_rows'],
  ['k,n,m / a,1,2 / _ / j,x,y / b,3,4', 'two tables', 'skip_lines to 3'],
  ['k,n,m / a,1,2 / b,1,2 / c,1,2 / _ / j,x,y,z / b,3,4,5', 'two tables', 'skip_lines to 5'],
  ['a,b,c / 1,2,3 / 4,5 / 6,7,8', 'Line 3 has 2 values', '"pad"'],
  ['id,n,memo / a,1, / b,2', 'Line 3 has 2 values', '"pad"'],
  ['id,text,n,memo / 1,half a / line,5,x / 2,b,6,y / 3,c,7,z', 'Line 3 has 3 values', '"pad"'],
  ['id,text,n / 1,"Best,5 / 2,Only 20",3', 'line 2 runs over', 'options.quote'],
])('%s is refused, with the option that settles it', async (content, message, hint) => {
  await expect(read(file(content))).rejects.toMatchObject(failure('bad_data', message, hint));
});

test('a file that ends in a short row was cut short, whatever the others do', async () => {
  await expect(read('id,n,memo\na,1\nb,2,x\nc,3')).rejects.toMatchObject(failure('bad_data', 'Line 4', 'cut short'));
  await expect(read('id,n,memo\na,1\nb,2,x\n', { bad_rows: 'error' })).rejects.toMatchObject({ code: 'bad_data' });
});

test.each([
  ['a,b\nx\\,y,1\n', {}, ['x,y']],
  ['a,b\n"C:\\dir\\",1\n', {}, ['C:\\dir\\']],
  ['a\tb\n"5\\" \\\\ x"\t1\n', {}, ['5" \\ x']],
  ['a,b\n"The "Oak" Inn",1\n', { escape: '' }, ['The "Oak" Inn']],
  ["a,b\n'x,''y',1\n", { quote: "'" }, ["x,'y"]],
  ['a,b\n"x,1\ny",2\n', { quote: '' }, ['"x', 'y"']],
  ['a\tb\tc\n"x\t20"\t1\n', {}, ['"x']],
  ['a\tb\n"x\ty\nz"\t1\nw\t2\n', {}, ['x\ty\nz', 'w']],
  ['a,id,n\n"1 High St, Flat 3\nLondon",1,5\n', {}, ['1 High St, Flat 3\nLondon']],
])('quotes and escapes in %j', async (content, options, values) => {
  expect((await read(content, options)).values).toEqual(values);
});

test('what lies far down a file is treated like what is at its top', async () => {
  const rows = (cells) => `${cells}\n`.repeat(12_000);
  const padding = 'x'.repeat(100);
  const totalled = await read(`k,n\n${rows(`${padding},0.10`)}Total,"1,200.00"\n\nSource: a count\n`);
  expect(totalled.rows.length).toBe(12_000);
  const stray = await read(`k\tn\n${rows(`${padding}\t1`)}"a\t2\nb"\t3\n`);
  expect(stray.values.slice(12_000)).toEqual(['"a', 'b"']);
  const escaped = await read(`k,n\n${rows(`"${padding}",1`)}"a\\"b",2\n`, { bad_rows: 'skip' });
  expect(escaped.values.slice(12_000)).toEqual(['a"b']);
});
