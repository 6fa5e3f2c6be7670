import { expect, onTestFinished, test } from 'vitest';
import { catalog, tenon } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';

test('of an agent with sensitive input, a missing setting is shown and its own words are not', async () => {
  const model = await modelServer();
  onTestFinished(() => model.close());
  const input = { type: 'object', required: ['text'], properties: { text: { type: 'string', 'x-sensitive': true } } };
  const settings = { provider: 'openai-compatible', model: '${{ env.SOME_MODEL }}', url: model.url };
  const directory = catalog({
    'tenon.yaml': { models: { default: { ...settings, api_key: '${{ secrets.SOME_KEY }}' } } },
    'agents/reader.yaml': { input },
    'workflows/read.yaml': { input, steps: [{ id: 'ask', agent: 'reader', with: '${{ input }}' }] },
  });
  async function errorWith(env) {
    const { id } = (await tenon(directory, ['run', 'read', '--input', '{"text":"Ada is ill"}', '--json'], { env }))
      .json;
    const shown = await tenon(directory, ['runs', id, '--json']);
    expect(shown.stdout).not.toContain('Ada is ill');
    return shown.json.error;
  }
  expect((await errorWith({ SOME_KEY: 'a-key' })).message).toContain('reads env.SOME_MODEL');
  expect((await errorWith({ SOME_MODEL: 'm' })).message).toContain('needs the secret SOME_KEY');
  model.script('STOP_AND_REPORT: Ada is ill');
  expect(await errorWith({ SOME_MODEL: 'm', SOME_KEY: 'a-key' })).toMatchObject({
    code: 'gave_up',
    step: 'ask',
    message: '[sensitive]',
  });

  model.script('STOP_AND_REPORT: Ada is ill');
  const env = { SOME_MODEL: 'm', SOME_KEY: 'a-key' };
  const alone = await tenon(directory, ['run', 'reader', '--input', '{"text":"Ada is ill"}', '--json'], { env });
  const shown = await tenon(directory, ['runs', alone.json.id, '--json']);
  expect(shown.json.error).toEqual({ code: 'gave_up', message: '[sensitive]' });
  expect(shown.stdout).not.toContain('Ada is ill');
});
