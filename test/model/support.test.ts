// The template `support` works with the model that it is set up for, with nothing forced.
import { afterAll, expect, test } from 'vitest';
import { DEFAULT_MODEL } from '../../scripts/local-model/files.ts';
import { folder, read, tenon, tenonProcess, write } from '../support/command.ts';
import { realModel } from '../support/real-model.ts';

const model = await realModel({ model: DEFAULT_MODEL });
afterAll(() => model.stop());

test('it answers from a help page and an order, and refunds once finance approves', async () => {
  const directory = folder();
  await tenon(directory, ['init', '--template', 'support']);
  write(directory, { 'tenon.yaml': read(directory, 'tenon.yaml').replace('http://127.0.0.1:8089/v1', model.url) });
  const command = async (...args) => (await tenonProcess(directory, [...args, '--json'])).json;
  const send = (message) => command('chat', 'support', '--user', 'ada', '--conversation', 'c', '--message', message);

  expect((await send('How much is shipping?')).text).toContain('6 euros');
  expect((await send('Where is my desk lamp?')).text).toContain('Friday');
  const { waiting } = await send('Please refund my kettle.');
  expect(waiting).toMatchObject([{ message: 'Refund 49 euros to ada for the kettle (A100)?' }]);
  expect(await command('approve', waiting[0].id)).toMatchObject({ status: 'completed' });
  expect(JSON.parse(read(directory, 'refunds/A100.json'))).toMatchObject({ euros: 49 });
}, 600_000);
