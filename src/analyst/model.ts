import {
  APICallError,
  type LanguageModelMiddleware,
  type ModelMessage,
  RetryError,
  type StepResult,
  streamText,
  type TextStreamPart,
  ToolChoiceViolationError,
  type ToolSet,
  wrapLanguageModel,
} from 'ai';
import { messageOf } from '../common/errors.ts';
import { isObject } from '../common/is-object.ts';
import { loadModel, type ProviderModel } from '../models/chat.ts';
import { ProviderError } from '../models/errors.ts';
import type { Settings } from '../settings/settings.ts';
import type { Usage } from './answer.ts';
import { BudgetError } from './errors.ts';

const RETRIES = 3;

/** Servers share no code for it, and its status is that of any bad request. */
const CONTEXT_IS_FULL = /context (?:size|length|window)|prompt is too long|input token count/i;

// The SDK would print its remarks on stdout, which carries results.
globalThis.AI_SDK_LOG_WARNINGS ??= false;

export interface Task {
  system: string;
  messages: ModelMessage[];
  tools?: ToolSet;
  watch?(part: TextStreamPart<ToolSet>): void;
}

export interface ModelOutcome {
  text: string;
  messages: ModelMessage[];
  warnings: string[];
}

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** The model as one question has it: all its requests share one budget. */
export class Model {
  readonly usage: Usage = { input_tokens: 0, output_tokens: 0, total_tokens: 0, steps: 0 };
  /** Each tool call's arguments as the model wrote them. The SDK's own parsing rounds long numbers. */
  readonly writtenArguments = new Map<string, string>();
  readonly #model: ProviderModel;
  readonly #apiKey: string | undefined;
  readonly #settings: Settings;
  readonly #signal: AbortSignal;

  static async open(settings: Settings, signal: AbortSignal): Promise<Model> {
    const { model, apiKey } = await loadModel(settings);
    return new Model(model, apiKey, settings, signal);
  }

  private constructor(model: ProviderModel, apiKey: string | undefined, settings: Settings, signal: AbortSignal) {
    this.#model = wrapLanguageModel({ model, middleware: noteArguments(this.writtenArguments) });
    this.#apiKey = apiKey;
    this.#settings = settings;
    this.#signal = signal;
  }

  /** Lets the model call tools until it answers in words. */
  async run({ system, messages, tools, watch }: Task): Promise<ModelOutcome> {
    const { analystSteps, analystTokens, analystReplyTokens } = this.#settings;
    const isSpent = (): boolean => this.usage.total_tokens >= analystTokens;
    const outOfSteps = (): BudgetError => new BudgetError(`${analystSteps} steps`, 'CISTERN_ANALYST_STEPS');
    const abandon = new AbortController();
    const result = streamText({
      model: this.#model,
      system,
      messages,
      tools,
      maxRetries: RETRIES,
      maxOutputTokens: Math.min(analystReplyTokens, analystTokens),
      providerOptions: { openai: { store: false } },
      abortSignal: AbortSignal.any([this.#signal, abandon.signal]),
      prepareStep: ({ stepNumber }) => (tools && stepNumber === analystSteps - 1 ? { toolChoice: 'none' } : {}),
      stopWhen: ({ steps }) => steps.length >= analystSteps || isSpent(),
      onStepFinish: (step) => this.#count(step),
      onError: () => {},
    });
    try {
      for await (const part of result.fullStream) {
        if (part.type === 'error') throw part.error;
        if (part.type === 'finish-step' && isBrokenOff(part)) throw new Error('Its reply broke off.');
        watch?.(part);
      }
    } catch (error) {
      abandon.abort();
      this.#signal.throwIfAborted();
      throw ToolChoiceViolationError.isInstance(error) ? outOfSteps() : this.#explain(error);
    }
    this.#signal.throwIfAborted();

    const [text, calls, reason] = await Promise.all([result.text, result.toolCalls, result.finishReason]);
    if (calls.length > 0) {
      throw isSpent() ? new BudgetError(`${this.usage.total_tokens} tokens`, 'CISTERN_ANALYST_TOKENS') : outOfSteps();
    }
    if (text.trim() === '') {
      if (reason === 'length') throw new BudgetError('the longest reply allowed', 'CISTERN_ANALYST_REPLY_TOKENS');
      throw new ProviderError(`The model's reply was empty (${reason}).`, 'Ask again, in other words.');
    }
    const warnings = reason === 'stop' ? [] : [`The reply may be incomplete: the model stopped for "${reason}".`];
    return { text, messages: (await result.response).messages, warnings };
  }

  /** Some local servers report no usage, and the budget must still hold. */
  #count({ usage, request, content }: StepResult<ToolSet>): void {
    this.usage.input_tokens += usage.inputTokens || estimateTokens(JSON.stringify(request.body ?? ''));
    this.usage.output_tokens += usage.outputTokens || estimateTokens(JSON.stringify(content));
    this.usage.total_tokens = this.usage.input_tokens + this.usage.output_tokens;
    this.usage.steps += 1;
  }

  #explain(error: unknown): ProviderError {
    const cause = RetryError.isInstance(error) ? error.lastError : error;
    const status = APICallError.isInstance(cause) && cause.statusCode !== 200 ? cause.statusCode : undefined;
    // An error inside a stream is the provider's own JSON.
    const said = isObject(cause) && typeof cause.message === 'string' ? cause.message : messageOf(cause);
    const text = this.#apiKey ? said.replaceAll(this.#apiKey, '[key]') : said;
    const message = `The model failed${status ? ` with status ${status}` : ''}: ${text}`;
    return new ProviderError(message, hintFor(status, text), status);
  }
}

function hintFor(status: number | undefined, said: string): string {
  if (CONTEXT_IS_FULL.test(said)) {
    return "The question, its history and the tools' replies do not fit in the model's context. Ask for less at once, lower CISTERN_ANALYST_HISTORY_TOKENS, or give the model a larger context.";
  }
  if (status === 401 || status === 403) return "Check the provider's key.";
  if (status === 400 || status === 404) return "Check the model's name and address, and that it can call tools.";
  return "Check that the model's server runs, and ask again.";
}

/** Providers give a stream that just stops one of these reasons, with none of the model's own. */
function isBrokenOff(step: { finishReason: string; rawFinishReason: string | undefined }): boolean {
  return step.finishReason === 'error' || (step.finishReason === 'other' && step.rawFinishReason === undefined);
}

function noteArguments(written: Map<string, string>): LanguageModelMiddleware {
  return {
    specificationVersion: 'v3',
    async wrapStream({ doStream }) {
      const result = await doStream();
      const stream: typeof result.stream = result.stream.pipeThrough(
        new TransformStream({
          transform(part, controller) {
            if (part.type === 'tool-call') written.set(part.toolCallId, part.input);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}
