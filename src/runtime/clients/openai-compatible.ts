// The entry of the client that is bundled into releases with a model whose provider is `openai-compatible`.
import { createModelClient } from '../models/client/client.ts';
import { openAiCompatible } from '../models/providers/openai-compatible.ts';

export default createModelClient(openAiCompatible);
