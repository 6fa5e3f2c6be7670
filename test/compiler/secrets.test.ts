import { expect, test } from 'vitest';
import { compile } from '../../src/compiler/compile.ts';
import { secretsNeededIn, secretsOfPlan } from '../../src/plan/plan.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';

const model = (secret, more) => ({ provider: 'openai', model: 'm', api_key: `\${{ secrets.${secret} }}`, ...more });

test('an environment needs the secrets of its own models and their fallbacks, and all stay secret', async () => {
  const models = {
    default: model('MAIN', { fallback: 'backup', environments: { dev: model('DEV') } }),
    backup: model('BACKUP'),
  };
  const { plan } = await compile(
    memoryTree({
      'tenon.yaml': JSON.stringify({ environments: { dev: {}, live: {} }, models }),
      'agents/ask.yaml': 'prompt: Hello.',
    }),
  );
  expect([null, 'live', 'dev'].map((name) => secretsNeededIn(plan, name))).toEqual([
    ['MAIN', 'BACKUP'],
    ['MAIN', 'BACKUP'],
    ['DEV'],
  ]);
  expect(secretsOfPlan(plan).sort()).toEqual(['BACKUP', 'DEV', 'MAIN']);
});
