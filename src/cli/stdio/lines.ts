/** Splits at `\n` alone. Newer versions of `readline` also split at U+2028, which JSON strings may hold as it is. */
export async function* splitLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const [first = '', ...others] = chunk.split('\n');
    unfinished += first;
    for (const next of others) {
      yield unfinished;
      unfinished = next;
    }
  }
  yield unfinished;
}
