// A catalog whose models have prices, and the tests of cost that both hosts must pass.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { releaseOf } from '../../support/runtime.ts';

const DAY = 86_400_000;
const ask = (id, model, more = {}) => ({ id, agent: { prompt: 'Say it.', model, ...more } });

/** The test server's replies have 100 tokens in and 10 out, so `default` costs 0.1 a reply, and `backup` 0.02. */
export function pricedRelease(url, limits = {}) {
  const model = (id, price, more = {}) => ({ provider: 'openai-compatible', model: id, url, price, ...more });
  const large = { input: 800, output: 2000 };
  const models = {
    default: model('large', large, {
      fallback: 'backup',
      environments: { dev: model('local', large, { fallback: 'backup' }) },
    }),
    backup: model('small', { input: 100, output: 1000 }),
    free: model('free', { input: 0, output: 0 }),
    // A catalog with a limit needs a price on every model.
    ...(!limits.cost_per_day && { unpriced: model('unpriced', undefined) }),
  };
  const workflows = {
    once: [ask('ask')],
    confidential: {
      input: { type: 'object', required: ['name'], properties: { name: { type: 'string', 'x-sensitive': true } } },
      steps: [{ id: 'ask', agent: { prompt: 'Greet ${{ input.name }}.' } }],
    },
    gratis: [ask('ask', 'free')],
    twice: [ask('first'), { id: 'ok', approval: { message: 'Go on?' } }, ask('second')],
    stubborn: [{ ...ask('ask'), fallback: { agent: { prompt: 'Say it.', model: 'backup' } } }],
    ...(models.unpriced && { unpriced: [ask('ask', 'unpriced')] }),
  };
  return releaseOf(workflows, { 'tenon.yaml': { models, limits, environments: { dev: {} } } });
}

/** A day's total starts again at midnight, so no test of it begins just before then. */
export async function awayFromMidnight() {
  const left = DAY - (Date.now() % DAY);
  if (left < 100_000) await sleep(left);
}

export function limitError(setting, max) {
  const tomorrow = new Date(Date.now() + DAY).toISOString().slice(0, 10);
  const message = `Today's cost has reached ${setting}, which is ${max}. It resets at ${tomorrow}T00:00:00Z.`;
  return { code: 'limit', message };
}

/** `host` has the commands `call` and `text`, on a release without a limit that has not run `twice` or `unpriced`. */
export async function expectCostShown({ call, text }, model) {
  model.script('One.');
  const waiting = (await call('run', 'twice')).json;
  expect(waiting).toMatchObject({ status: 'waiting', cost: 0.1 });
  model.script({ status: 503, body: {} }, 'Two.');
  expect((await call('approve', waiting.waiting[0].id)).json).toMatchObject({ status: 'completed', cost: 0.12 });
  const { stdout } = await text('runs', waiting.id);
  expect(stdout).toMatch(/^cost {6}0\.12$/m);
  expect(stdout).toContain('first: turn 1 (default, 100 tokens in, 10 out, cost 0.10)');
  expect(stdout).toContain('second: attempt 2 follows, with the model backup');
  expect(stdout).toContain('second: turn 1 (backup, 100 tokens in, 10 out, cost 0.02)');

  model.script({ text: 'Half a', finish: 'length' }, 'Free.', 'Unknown.');
  expect((await call('run', 'once')).json).toMatchObject({ status: 'failed', cost: 0.1 });
  expect((await call('run', 'gratis')).json.cost).toBe(0);
  expect((await call('run', 'unpriced')).json).not.toHaveProperty('cost');

  // Temporal's lists lag a little.
  await expect
    .poll(async () => (await text('runs')).stdout)
    .toMatch(/unpriced +110 tokens\n.*gratis +110 tokens, cost 0\.00\n.*cost 0\.10\n.*220 tokens, cost 0\.12\n/);
  const stats = (await call('stats')).json;
  expect(stats.cost).toBe(0.22);
  expect(stats.workflows.map(({ cost }) => cost)).toEqual([0, 0.1, 0.12, undefined]);
  const { steps, releases } = stats.workflows[2];
  expect(steps.map(({ cost }) => cost)).toEqual([0.1, undefined, 0.02]);
  expect(releases).toEqual([{ release: waiting.release, runs: 1, failed: 0, cost: 0.12 }]);
}
