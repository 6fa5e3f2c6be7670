// The model that `npm run model` serves does what docs/guides/local-model.md says, with nothing forced.
import { afterAll, expect, test } from 'vitest';
import { DEFAULT_MODEL } from '../../scripts/local-model/files.ts';
import { catalog, ROOT, read, tenon } from '../support/command.ts';
import { LOCAL_PROVIDERS, realModel, realSettings } from '../support/real-model.ts';

const model = await realModel({ model: DEFAULT_MODEL });
afterAll(() => model.stop());
const options = { env: { MODEL_URL: model.url } };

test("the guide's agent answers", async () => {
  const guide = read(ROOT, 'docs/guides/local-model.md').replace('http://127.0.0.1:8089/v1', model.url);
  const files = [...guide.matchAll(/```yaml\n# (\S+)\n(.*?)```/gs)].map(([, path, text]) => [path, text]);
  const args = ['run', 'capital', '--input', '{"country": "France"}', '--json'];
  expect((await tenon(catalog(Object.fromEntries(files)), args)).json.output).toEqual({ city: 'Paris' });
});

test.each(LOCAL_PROVIDERS)(
  'over %s, it passes the check, and answers from the result of a tool',
  async (provider) => {
    const directory = catalog({
      'tenon.yaml': { models: { default: realSettings(provider) } },
      'tools/find_order.yaml': {
        description: 'Look up an order by its number.',
        effect: 'read',
        input: { type: 'object', required: ['number'], properties: { number: { type: 'integer' } } },
        command: ['echo', '{"status": "shipped", "city": "Lisbon"}'],
      },
      'agents/support.yaml': {
        instructions: 'Help the customer with their orders.',
        prompt: 'Where is order 42?',
        tools: ['find_order'],
        max_turns: 2,
      },
    });
    const checked = await tenon(directory, ['models', '--check'], options);
    expect(checked.code, checked.stdout).toBe(0);
    const { error, output } = (await tenon(directory, ['run', 'support', '--json'], options)).json;
    expect([error, output]).toEqual([null, expect.stringContaining('Lisbon')]);
  },
  300_000,
);
