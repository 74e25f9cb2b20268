import { z } from 'zod';
import type { Settings } from '../settings/settings.ts';

const DEFAULT_URLS: Record<string, string> = {
  openai: 'https://api.openai.com/v1',
  gemini: 'https://generativelanguage.googleapis.com/v1beta/openai',
  ollama: 'http://127.0.0.1:11434/v1',
  vllm: 'http://127.0.0.1:8000/v1',
};

const REPLY = z.object({ data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()) })) });

/** The endpoint works, but will not take these texts. */
export class TextsRefused extends Error {}

/** Every provider serves OpenAI's protocol. No error quotes the reply, which may repeat the texts or the key. */
export async function requestEmbeddings(settings: Settings, texts: string[], signal: AbortSignal): Promise<number[][]> {
  const { embeddingModel = '', embeddingUrl, embeddingApiKey, embeddingTimeoutSeconds } = settings;
  const [provider = '', model] = embeddingModel.split(/:(.*)/s);
  const url = new URL(embeddingUrl ?? DEFAULT_URLS[provider] ?? '');
  url.pathname = `${url.pathname.replace(/\/(embeddings)?$/, '') || '/v1'}/embeddings`;
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(embeddingApiKey && { authorization: `Bearer ${embeddingApiKey}` }),
    },
    body: JSON.stringify({ model, input: texts }),
    redirect: 'error',
    signal: AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(embeddingTimeoutSeconds * 1000))]),
  });
  if (!response.ok) {
    await response.body?.cancel();
    const Failure = [400, 413, 422].includes(response.status) ? TextsRefused : Error;
    throw new Failure(`The embedding endpoint answered ${response.status}.`);
  }
  const reply = REPLY.safeParse(await response.json().catch(() => undefined));
  const vectors = (reply.data?.data ?? [])
    .sort((a, b) => (a.index ?? 0) - (b.index ?? 0))
    .map(({ embedding }) => embedding);
  if (vectors.length !== texts.length || vectors.some(({ length }) => length !== vectors[0]?.length)) {
    throw new Error('The embedding endpoint did not give one vector for each text.');
  }
  return vectors.map(unit);
}

function unit(vector: number[]): number[] {
  const length = Math.hypot(...vector);
  if (!(length > 0 && Number.isFinite(length))) throw new TextsRefused('An embedding has no direction.');
  return vector.map((value) => Number((value / length).toPrecision(7)));
}
