import { print } from '../output/print.ts';

export function chapter(title: string): void {
  print(`\n${title}`);
}

export function detail(text: string): void {
  print(text.replace(/^(?=.)/gm, '   '));
}
