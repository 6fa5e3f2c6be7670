// The entry of the client that is bundled into releases with a model whose provider is `openai`.
import { createModelClient } from '../models/client/client.ts';
import { openAi } from '../models/providers/openai.ts';

export default createModelClient(openAi);
