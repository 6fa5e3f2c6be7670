import { expect, test } from 'vitest';
import { reportOf, shown } from '../../review/diff/support.ts';
import { catalog, tenon } from '../../support/command.ts';

const hook = (signature, more = {}, secret = 'HOOK') => ({
  webhook: { signature, secret: `\${{ secrets.${secret} }}` },
  ...more,
});
const workflow = (triggers, more = {}) => ({ triggers, steps: [{ id: 'pay', wait: 'paid' }], ...more });
const [A, B] = ["event.headers.a == '1'", "event.headers.b == '1'"];
const SEND = { send: 'paid', key: 'k' };

test('diff shows what changed in triggers, and what lets more in', async () => {
  const cases = {
    added: [[], [hook('github')], 'new-webhook', 'starts runs is new'],
    born: [undefined, [hook('github')], 'new-webhook', '/hooks/born'],
    sends: [[hook('github')], [hook('github'), hook('github', SEND)], 'new-webhook', 'sends `paid` is new'],
    weaker: [[hook('standard')], [hook('github')], 'signature-weakened', 'from `standard` to `github`'],
    rekeyed: [[hook('github')], [hook('github', {}, 'OTHER')], 'new-webhook', 'the secret `OTHER`'],
    open: [[hook('github', { if: A })], [hook('github')], 'new-webhook', 'lost its `if`'],
    wider: [[hook('github', { if: A })], [hook('github', { if: `${A} || ${B}` })], 'new-webhook', 'now fires if'],
    narrower: [[hook('github', { if: A })], [hook('github', { if: `${A} && ${B}` })]],
    stronger: [[hook('github')], [hook('standard')]],
    moved: [[{ cron: '0 9 * * *' }], [{ cron: '0 8 * * *', timezone: 'Europe/Berlin' }]],
    gone: [[hook('github')], []],
    strict: [[hook('github')], [{ webhook: { ...hook('github').webhook, schema: { type: 'object' } } }]],
    gated: [[hook('github', { if: 'vars.open' })], [hook('github', { if: 'vars.open' })], 'new-webhook', 'vars.open'],
    same: [[{ cron: '0 9 * * *' }], [{ cron: '0  9 * * *', timezone: 'UTC' }]],
  };
  const all = Object.entries(cases);
  const side = (n) =>
    Object.fromEntries(all.flatMap(([name, one]) => (one[n] ? [[`workflows/${name}.yaml`, workflow(one[n])]] : [])));
  const { risks, changes } = await reportOf(
    { ...side(0), 'tenon.yaml': 'vars: { open: false }' },
    { ...side(1), 'tenon.yaml': 'vars: { open: true }' },
  );
  for (const [name, [, , code, text]] of all) {
    const found = risks.filter(({ subject }) => subject.name === name);
    expect(found, name).toMatchObject(code ? [{ code, message: expect.stringContaining(text) }] : []);
  }
  const details = Object.fromEntries(changes.map((change) => [change.name, shown(change.details)]));
  expect(details.moved).toEqual([
    'triggers[0].cron: 0 9 * * * > 0 8 * * *',
    'triggers[0].timezone: UTC > Europe/Berlin',
  ]);
  expect(details.born).toEqual(['triggers[0].webhook.signature: - > github']);
  const broken = changes.filter(({ breaking }) => breaking);
  expect(broken.map(({ name }) => name)).toEqual(['gone', 'strict', 'stronger', 'weaker']);
  expect(broken[0].contract).toMatchObject([{ field: '/hooks/gone', message: expect.stringContaining('no longer') }]);
  expect(details.same).toBeUndefined();
});

test('describe, viz and audit show triggers', async () => {
  const directory = catalog({ 'workflows/w.yaml': workflow([{ cron: '0 9 * * *' }, hook('standard', SEND)]) });
  const { stdout } = await tenon(directory, ['describe', 'workflow', 'w']);
  expect(stdout).toMatch(
    /cron 0 9 \* \* \* +timezone UTC\n +webhook \/hooks\/w +signature standard, secret HOOK, send paid/,
  );
  const drawing = (await tenon(directory, ['viz', 'workflow', 'w'])).stdout;
  expect(drawing).toMatch(/POST \/hooks\/w/);
  expect(drawing).toMatch(/-->.*paid/);

  const retired = catalog({ 'workflows/old.yaml': workflow([{ cron: '@daily' }], { deprecated: true }) });
  expect((await tenon(retired, ['audit', '--json'])).json).toMatchObject({
    deprecated: [{ name: 'old', callers: [{ step: 'triggers[0]', status: 'error' }] }],
    unused: [],
  });
});
