import { expect, test } from 'vitest';
import { tenon } from '../../support/command.ts';
import { reportOf, repository, shown } from './support.ts';

const main = (fields) => ({ 'workflows/main.yaml': { ...fields, steps: [{ id: 'a', value: 1 }] } });

test('`starters` is described, and compared as a set', async () => {
  const before = main({ starters: ['ops', 'cfo'] });
  const { stdout } = await tenon(repository({ 'tenon.yaml': '', ...before }), ['describe', 'workflow', 'main']);
  expect(stdout).toMatch(/starters +ops, cfo/);
  expect((await reportOf(before, main({ starters: ['cfo', 'ops'] }))).changes).toEqual([]);
  const { changes } = await reportOf(before, main({ starters: ['ops'] }));
  expect(shown(changes[0].details)).toEqual(['starters: [cfo, ops] > [ops]']);
});

test('more starters are a risk, and fewer are breaking', async () => {
  const flow = (fields, step = { value: 1 }) => ({ ...fields, steps: [{ id: 'a', ...step }] });
  const cases = {
    wider: [flow({ starters: ['cfo'] }), flow({ starters: ['cfo', 'ops'] })],
    opened: [flow({ starters: ['cfo'] }), flow()],
    narrower: [flow({ starters: ['cfo', 'ops'] }), flow({ starters: ['cfo'] })],
    closed: [flow(), flow({ starters: ['cfo'] })],
    outer: [flow({}, { workflow: 'left' }), flow({}, { workflow: 'called' })],
    left: [flow(), flow()],
    called: [flow(), flow()],
    listed: [flow(), flow({ starters: ['ops'] })],
    lister: [flow({}, { workflow: 'listed' }), flow({}, { workflow: 'listed' })],
  };
  const side = (n) =>
    Object.fromEntries(Object.entries(cases).map(([name, one]) => [`workflows/${name}.yaml`, one[n]]));
  const { stdout } = await tenon(repository({ 'tenon.yaml': '', ...side(0) }, side(1)), ['diff']);
  expect(stdout.slice(stdout.indexOf('Breaking'), stdout.indexOf('Changes')).trim().split(/\n+ */)).toEqual([
    'Breaking',
    '* Workflow `called` may now be started only by administrators, since another definition calls it.',
    '* Workflow `closed` may now be started only by the roles `[cfo]`.',
    '* Workflow `narrower` may no longer be started by the roles `[ops]`.',
    'Risks',
    '* Workflow `listed` may now be started by the roles `[ops]` too. (starters-widened)',
    '* Workflow `opened` may now be started by anyone. (starters-widened)',
    '* Workflow `wider` may now be started by the roles `[ops]` too. (starters-widened)',
    '* Workflow `left` may now be started by anyone, since nothing calls it any more. (starters-widened)',
  ]);
});
