import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** These questions have no answer in the conversation. */
const ADVERSARIAL = 5;

/** Each file of a folder as `{sessions: [[{id, role, content, ts}]], questions: [{text, evidence: [id]}]}`. */
export async function readLocomo(folder) {
  const names = (await readdir(folder)).filter((name) => name.endsWith('.json')).sort();
  return Promise.all(names.map(async (name) => conversationOf(JSON.parse(await readFile(join(folder, name), 'utf8')))));
}

function conversationOf(file) {
  const sessions = [];
  for (let number = 1; file[`session_${number}`]; number += 1) {
    const [time, day] = file[`session_${number}_date_time`].split(' on ');
    const ts = new Date(`${day} ${time} UTC`).toISOString();
    sessions.push(
      file[`session_${number}`].map(({ dia_id: id, speaker, text }) => ({
        id,
        role: 'user',
        content: `${speaker}: ${text}`,
        ts,
      })),
    );
  }
  const turns = new Set(sessions.flat().map(({ id }) => id));
  const questions = file.qa
    .filter(({ category }) => category !== ADVERSARIAL)
    .filter(({ evidence = [] }) => evidence.length > 0 && evidence.every((id) => turns.has(id)));
  return { sessions, questions: questions.map(({ question: text, evidence }) => ({ text, evidence })) };
}
