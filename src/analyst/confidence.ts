const CLOSING_LINE =
  /(?:^|\s)[\s*_#>-]{0,8}confidence[\s*_]{0,4}[:=][\s*_]{0,4}(\d{1,3}(?:\.\d+)?)(?: ?(?:\/|out of) ?10)?[\s*_.]{0,8}$/i;

/** No closing line is longer. */
const TAIL = 60;

/** Takes the closing line that the prompt asks for off a reply. */
export function splitConfidence(reply: string): { text: string; confidence?: number } {
  const match = CLOSING_LINE.exec(reply);
  const confidence = Math.round(Number(match?.[1]));
  if (!match || confidence > 10) return { text: reply };
  return { text: reply.slice(0, match.index), confidence: Math.max(1, confidence) };
}

/** Passes a reply on as it arrives, but for its end, which may turn out to be the closing line. */
export class Narration {
  readonly #say: (text: string) => void;
  #held = '';
  #separator = '';

  constructor(say: (text: string) => void) {
    this.#say = say;
  }

  add(text: string): void {
    this.#held += text;
    const characters = [...this.#held];
    this.#held = characters.slice(-TAIL).join('');
    this.#pass(characters.slice(0, -TAIL).join(''));
  }

  endReply(): void {
    const spoke = this.#held !== '';
    this.#pass(splitConfidence(this.#held).text.trimEnd());
    this.#held = '';
    if (spoke) this.#separator = '\n\n';
  }

  #pass(text: string): void {
    if (text === '') return;
    this.#say(this.#separator + text);
    this.#separator = '';
  }
}
