import { readFileSync } from 'node:fs';

/** Each conversation as `{sessions: [[{id, role, content, ts}]], questions: [{text, evidence: [id]}]}`. */
export function readConversations() {
  const text = readFileSync(new URL('conversations.txt', import.meta.url), 'utf8');
  return text.split(/^== /m).slice(1).map(parseConversation);
}

function parseConversation(text) {
  const [heading, ...lines] = text.trim().split(/\r?\n/);
  const speakers = heading.split(' ');
  const sessions = [];
  const questions = [];
  let ts;
  for (const line of lines) {
    const question = /^\? ([a-z ]+): (.*)/.exec(line);
    if (question) {
      questions.push({ text: question[2], evidence: question[1].split(' ') });
    } else if (line.startsWith('-- ')) {
      ts = line.slice(3);
      sessions.push([]);
    } else {
      const turns = sessions.at(-1);
      const [, id = `${ts}/${turns.length}`, content] = /^(?:\[([a-z])\] )?(.*)/.exec(line);
      turns.push({ id, role: speakers[turns.length % 2], content, ts });
    }
  }
  return { sessions, questions };
}
