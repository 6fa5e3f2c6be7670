// The entry of the client that is bundled into releases with a model whose provider is `anthropic`.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createModelClient } from '../models/client/generate.ts';

export default createModelClient(
  (connection, model) => createAnthropic(connection)(model),
  'https://api.anthropic.com/v1',
);
