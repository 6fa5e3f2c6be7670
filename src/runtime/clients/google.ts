// The entry of the client that is bundled into releases with a model whose provider is `google`.
import { createModelClient } from '../models/client/client.ts';
import { google } from '../models/providers/google.ts';

export default createModelClient(google);
