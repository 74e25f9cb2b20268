import type { wrapLanguageModel } from 'ai';
import { codeOf } from '../common/errors.ts';
import { didYouMean } from '../common/text.ts';
import type { Settings } from '../settings/settings.ts';
import { ConfigurationError } from './errors.ts';

export type ProviderModel = Parameters<typeof wrapLanguageModel>[0]['model'];

interface Access {
  apiKey: string | undefined;
  baseURL: string | undefined;
}

interface Provider {
  /** The provider's own variable for its key. A server of one's own may need no key. */
  keyVariable?: string;
  url?: string;
  load(access: Access, model: string): Promise<ProviderModel>;
}

const compatible: Provider['load'] = async ({ apiKey, baseURL = '' }, model) =>
  (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
    name: 'compatible',
    apiKey,
    baseURL,
    includeUsage: true,
  })(model);

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    keyVariable: 'ANTHROPIC_API_KEY',
    load: async (access, model) => (await import('@ai-sdk/anthropic')).createAnthropic(access)(model),
  },
  openai: {
    keyVariable: 'OPENAI_API_KEY',
    async load(access, model) {
      const openai = (await import('@ai-sdk/openai')).createOpenAI(access);
      // Gateways that stand in for OpenAI all have the chat API, and few have the newer one.
      return access.baseURL ? openai.chat(model) : openai(model);
    },
  },
  google: {
    keyVariable: 'GOOGLE_GENERATIVE_AI_API_KEY',
    load: async (access, model) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(access)(model),
  },
  xai: {
    keyVariable: 'XAI_API_KEY',
    load: async (access, model) => (await import('@ai-sdk/xai')).createXai(access)(model),
  },
  groq: {
    keyVariable: 'GROQ_API_KEY',
    load: async (access, model) => (await import('@ai-sdk/groq')).createGroq(access)(model),
  },
  mistral: {
    keyVariable: 'MISTRAL_API_KEY',
    load: async (access, model) => (await import('@ai-sdk/mistral')).createMistral(access)(model),
  },
  cohere: {
    keyVariable: 'COHERE_API_KEY',
    load: async (access, model) => (await import('@ai-sdk/cohere')).createCohere(access)(model),
  },
  ollama: { url: 'http://127.0.0.1:11434/v1', load: compatible },
  lmstudio: { url: 'http://127.0.0.1:1234/v1', load: compatible },
  vllm: { url: 'http://127.0.0.1:8000/v1', load: compatible },
  'openai-compatible': { load: compatible },
};

const NAMES = Object.keys(PROVIDERS);
const HOW_TO_SET = `Set CISTERN_ANALYST_MODEL to provider:model, such as ollama:qwen3. The providers are ${NAMES.join(', ')}.`;

/** Sends no request. Rejects with a `ConfigurationError` that names what is missing. */
export async function loadModel(settings: Settings): Promise<{ model: ProviderModel; apiKey: string | undefined }> {
  const { analystModel, analystUrl, analystApiKey } = settings;
  if (!analystModel) throw new ConfigurationError('The analyst has no model.', HOW_TO_SET);
  // A model's own name may hold colons.
  const [, name = '', id = ''] = /^([^:]+):(.+)$/.exec(analystModel.trim())?.map((part) => part.trim()) ?? [];
  const known = NAMES.find((candidate) => candidate === name.toLowerCase());
  const provider = known && PROVIDERS[known];
  if (!provider) {
    throw new ConfigurationError(`"${analystModel}" names no provider.`, didYouMean(name, NAMES) + HOW_TO_SET);
  }
  const { keyVariable, url, load } = provider;
  const apiKey = analystApiKey ?? (process.env[keyVariable ?? '']?.trim() || undefined);
  if (keyVariable && !apiKey) {
    throw new ConfigurationError(`There is no key for ${known}.`, `Set ${keyVariable}, or CISTERN_ANALYST_API_KEY.`);
  }
  const baseURL = analystUrl ?? url;
  if (!keyVariable && !baseURL) {
    throw new ConfigurationError(`${known} has no address.`, 'Set CISTERN_ANALYST_URL, such as http://host:8000/v1.');
  }
  try {
    return { model: await load({ apiKey, baseURL }, id), apiKey };
  } catch (error) {
    if (codeOf(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
    const wanted = `@ai-sdk/${known}`;
    throw new ConfigurationError(
      `The package ${wanted} is not installed.`,
      `Run \`npm install ${wanted}@3\` beside Cistern.`,
    );
  }
}
