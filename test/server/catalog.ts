import { place, releaseOf, step } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';
import { ADMIN, serve } from '../support/server.ts';
import { GITHUB_SECRET } from '../support/webhooks.ts';

export const SECRET = 'DE89370400440532013000';
const WITH_IBAN = { ...strings('iban'), properties: { iban: { type: 'string', 'x-sensitive': true } } };
export const LIMIT = 100_000;

const WORKFLOWS = {
  echo: {
    description: 'Gives its input back.',
    category: 'demo',
    triggers: [{ webhook: { signature: 'github', secret: '${{ secrets.HOOK }}' } }],
    steps: [{ id: 'same', value: '${{ input }}' }],
  },
  greet: {
    starters: ['finance'],
    input: strings('who'),
    steps: [step('hello', { timeout: '30s', fallback: { value: 'none' } })],
  },
  grüßen: [{ id: 'inner', workflow: 'greet', with: { who: 'Welt' } }],
  slow: [step('slow')],
  broken: [{ id: 'no', check: 'run.key != null', message: 'It has no key.' }],
  pay: {
    input: WITH_IBAN,
    steps: [
      { id: 'review', approval: { message: 'Pay ${{ input.iban }}?', approvers: ['finance'], form: strings('note') } },
      step('paid'),
    ],
    result: { iban: '${{ input.iban }}', by: '${{ steps.review.by }}' },
  },
  ask: { input: WITH_IBAN, steps: [{ id: 'anyone', approval: { message: 'Is ${{ input.iban }} right?' } }] },
  build: [{ id: 'ci', wait: { event: 'built', schema: strings('sha') } }],
  wire: { input: WITH_IBAN, steps: [{ id: 'go', tool: 'transfer', with: '${{ input }}' }] },
  leak: [{ id: 'look', tool: 'environment' }],
};
const FILES = {
  'tenon.yaml': `limits: { value_bytes: ${LIMIT} }
policies: [{ name: four_eyes, tools: [transfer], then: approve, approvers: [audit], reason: It moves money. }]`,
  'tools/transfer.yaml': { input: WITH_IBAN, handler: './environment.js' },
  'tools/environment.yaml': { effect: 'read', handler: './environment.js' },
  'tools/environment.js': 'export default () => ({ token: process.env.TENON_TOKEN ?? null });',
};

/** Serves the catalog, with a user of each sort. */
export async function serveCatalog() {
  const here = place(await releaseOf(WORKFLOWS, FILES));
  const server = await serve(here.cwd, here.bundle, { env: { TENON_TOKEN: ADMIN, HOOK: GITHUB_SECRET } });
  const [ada, fin, eve, ci, kiosk] = await Promise.all([
    server.user('ada', '--role', 'finance'),
    server.user('fin', '--role', 'audit,finance'),
    server.user('eve', '--role', 'sales'),
    server.user('ci', '--can', 'send'),
    server.user('kiosk', '--can', 'start'),
  ]);
  return { here, server, admin: server.admin, ada, fin, eve, ci, kiosk };
}

/** These succeed only in access.test.ts, which judges their replies. */
export const ACCESS_OPERATIONS = ['getMe', 'listWaits', 'approveWait', 'rejectWait', 'cancelRun'];

/** These succeed only in the tests under chat/. */
export const CHAT_OPERATION = /Chat|Conversation|Reply|Model/;
