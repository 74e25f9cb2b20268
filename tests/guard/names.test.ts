import { expect, test } from 'vitest';
import { nameOfFile } from '../../src/cli/transfer/plan.ts';
import { mayUse, toPatterns } from '../../src/common/access.ts';
import { canonicalName, isDatasetName } from '../../src/common/dataset-name.ts';
import { mentionsName } from '../../src/common/mentions.ts';
import { nameForFile } from '../../src/console/pages/datasets/name.ts';

test('the name rule', () => {
  const good = ['a', 'Order_2', 'a'.repeat(128), '売上', 'बिक्री', 'مبيعات٢', '𠮷'.repeat(50), 'e\u0301'.repeat(100)];
  const misshapen = ['', '_a', '1a', '٢a', '\u0301a', 'a\n', 'a b', 'a．b', '😀', 'a\uD800'];
  const long = ['a'.repeat(129), 'é'.repeat(101), '𠮷'.repeat(51)];
  const deceptive = ['\u212A', 'a\u200B', 'a\u200Db', 'a\u202Eb', 'a\uFE0F', 'a\u034F', '\u3164', 'a\u00ADb'];
  expect([...good, ...misshapen, ...long, ...deceptive].filter(isDatasetName)).toEqual(good);
});

test.each([
  ['äpfel', ['Äpfel', 'A\u0308PFEL']],
  ['istanbul', ['İSTANBUL', 'I\u0307stanbul', 'i\u0307stanbul']],
  ['οδος_2', ['ΟΔΟΣ_2', 'οδοσ_2']],
  ['scratch.σ', ['scratch.Σ', 'SCRATCH.ς']],
  ['straße', ['STRAẞE']],
  ['データ', ['テ\u3099ータ']],
])('%s has one canonical form', (name, spellings) => {
  for (const spelling of [name, ...spellings]) {
    expect(canonicalName(spelling)).toBe(name);
    expect(mentionsName(`FROM "${spelling}@2"`, name)).toBe(true);
    expect(mentionsName(`FROM ${spelling}名, 名${spelling}`, name)).toBe(false);
  }
});

test('no letter has a second canonical form, however it is folded or composed first', () => {
  const letters = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code)).filter(
    (letter) => /[\p{L}\p{M}]/u.test(letter) && letter.toLowerCase().normalize('NFD') !== letter,
  );
  const unstable = letters
    .flatMap((letter) => [letter, `i${letter}\u0307`, `${letter}\u0323Σ`])
    .filter((text) => {
      const name = canonicalName(text);
      return [name, text.toLowerCase(), text.normalize('NFD')].some((other) => canonicalName(other) !== name);
    });
  expect(unstable).toEqual([]);
});

test('a pattern matches whole letters, in any spelling', () => {
  const caller = { datasets: toPatterns(['ΟΔΟΣ*', 'A\u0308pfel', 'か*', 'o*']) };
  const allowed = ['οδος', 'οδος_2', 'οδοσημα', 'äpfel', 'かさ'];
  expect([...allowed, 'apfel', 'äpfel2', 'がく', 'öl'].filter((name) => mayUse(caller, name))).toEqual(allowed);
});

test.each([
  ['Café Sales.csv', 'cafe_sales'],
  ['Cafe\u0301.csv.gz', 'cafe'],
  ['2026.csv', 't_2026'],
  ['Acme™ v1.2.json', 'acme_v1_2'],
  ['売上.csv', '売上'],
  ['2026年 売上（案）.xlsx', 't_2026年_売上_案'],
  ['Straße.csv', 'straße'],
  ['Gro\u0308ße.csv', 'größe'],
  ['ΠΩΛΗΣΕΙΣ.csv', 'πωλησεις'],
  ['ลำดับ.csv', 'ลำดับ'],
  ['葛\u{E0100}飾\u202E区.csv', '葛飾_区'],
  [`${'売'.repeat(80)}.csv`, '売'.repeat(66)],
  [`${'a'.repeat(200)}.csv`, 'a'.repeat(128)],
])('the command and the console both name %s %s', (file, name) => {
  expect([nameOfFile(file), nameForFile(file)]).toEqual([name, name]);
  expect(isDatasetName(name)).toBe(true);
});
