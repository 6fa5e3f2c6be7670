// The entry of the client that is bundled into releases with a model whose provider is `openai-compatible`.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { createModelClient } from '../models/client/generate.ts';

// The provider sends Gemini's thought signatures back only if it has this name.
export default createModelClient((connection, model) =>
  createOpenAICompatible({ name: 'google', ...connection }).chatModel(model),
);
