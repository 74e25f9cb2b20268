import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { AnalystEvent, Answer } from '../../../analyst/answer.ts';
import type { Question } from '../../../analyst/question.ts';
import { ApiError } from '../../api/errors.ts';
import { request } from '../../api/request.ts';

export type StepEvent = Exclude<AnalystEvent, { type: 'answer' | 'error' }>;

/** Only an `answer` event makes a reply whole. Without one, this rejects. */
export async function streamAnswer(
  question: Question,
  signal: AbortSignal,
  onStep: (event: StepEvent) => void,
): Promise<Answer> {
  const response = await request('api/chat', { body: { ...question, stream: true }, signal });
  const events = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  const reader = events?.getReader();
  for (;;) {
    // A connection that is cut and one that ends early are the same to the user.
    const next = await reader?.read().catch(() => undefined);
    if (!next || next.done) break;
    const event: AnalystEvent = JSON.parse(next.value.data);
    if (event.type === 'answer') return event.answer;
    if (event.type === 'error') throw new ApiError(event.error);
    onStep(event);
  }
  throw new ApiError({
    code: 'unavailable',
    message: 'The reply broke off before it was finished.',
    hint: 'What came so far is no answer. The connection was lost, or the server stopped.',
  });
}
