import { act, releaseOf, step } from '../../support/runtime.ts';

export const SECRET = 'ada-lovelace-1815';
const broken = (name) => act(name, { fail: true });

/** One release that has all that is counted or traced. */
export const observedRelease = () =>
  releaseOf(
    {
      shaky: {
        input: { type: 'object', required: ['who'], properties: { who: { type: 'string', 'x-sensitive': true } } },
        steps: [
          { id: 'sane', check: "input.who != ''" },
          { id: 'never', if: "input.who == ''", value: 1 },
          { id: 'call', ...broken('${{ input.who }}'), retry: { attempts: 3, delay: '0s' }, fallback: { value: 1 } },
          { id: 'guarded', skill: 'guarded', fallback: { value: 1 } },
          { id: 'each', for_each: [1, 2], value: 1, undo: { value: 1 } },
          { id: 'polite', check: `input.who != '${SECRET}'`, message: '${{ input.who }} is rude' },
        ],
      },
      echo: { chat: true, steps: [{ id: 'same', value: '${{ input.message }}' }] },
      review: [
        {
          id: 'life',
          max: 9,
          states: [
            { id: 'fix', ...act('fix'), next: [{ to: 'look' }] },
            {
              id: 'look',
              approval: {},
              next: [{ if: 'visits.look < 2', to: 'fix' }, { to: 'done' }],
            },
            { id: 'done', sleep: '1ms' },
          ],
        },
      ],
      nested: [
        {
          id: 'both',
          parallel: [
            { id: 'left', steps: [step('a'), step('b')] },
            {
              id: 'right',
              for_each: [0, 1],
              concurrency: 2,
              steps: [{ id: 'group', steps: [{ id: 'c', ...broken('c'), fallback: { skill: 'plain' } }] }],
            },
          ],
        },
      ],
      trial: [
        {
          id: 'pick',
          for_each: [1, 2],
          split: [
            { id: 'old', weight: 0, value: 'x' },
            { id: 'new', weight: 1, agent: 'helper' },
          ],
        },
      ],
      inline: [
        {
          id: 'ask',
          for_each: [1],
          agent: {
            instructions: 'Help.',
            skills: ['plain'],
            max_turns: 3,
            judge: { max: 2, steps: [{ id: 'fine', check: '1 == 1' }] },
          },
        },
      ],
      long: { input: { type: 'array' }, steps: [{ id: 'each', for_each: '${{ input }}', tool: 'echo' }] },
    },
    {
      'tenon.yaml': `
models:
  default:
    provider: openai-compatible
    model: qwen3
    url: \${{ env.MODEL_URL }}
policies:
  - { name: no_writes, tools: [put], then: deny }`,
      'tools/echo.yaml': { effect: 'read', handler: './echo.js' },
      'tools/echo.js': 'export default () => 1;',
      'skills/plain.yaml': { steps: [step('d')] },
      'skills/guarded.yaml': {
        retry: { attempts: 2, delay: '0s' },
        steps: [{ id: 'try', ...broken('try') }],
        rollback: [step('back'), step('further')],
      },
      'agents/helper.yaml': { instructions: 'Help.', tools: ['read', 'put'], max_turns: 4 },
    },
  );

/** An agent's two turns: it reads, is denied a write, and answers. */
export const TURNS = [
  {
    calls: [
      ['read', { name: SECRET }],
      ['put', { name: SECRET }],
    ],
  },
  SECRET,
];
