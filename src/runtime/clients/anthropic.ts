// The entry of the client that is bundled into releases with a model whose provider is `anthropic`.
import { createModelClient } from '../models/client/client.ts';
import { anthropic } from '../models/providers/anthropic.ts';

export default createModelClient(anthropic);
