// Generates random chats, from a seed, that say things, ask agents, hand off, wait and fail.
import type { JsonObject } from '../../src/expr/value.ts';
import { SeededRandom } from '../../src/types/example/seeded-random.ts';
import { TIMEOUT } from './catalog.ts';

/** Only agents call these tools, so no two runs may have an equal call pending or uncertain. A policy holds `wire`. */
export const AGENT_WRITES = ['write', 'wire'];
/** The instructions of the agents that see the whole history. */
export const REMEMBERS = 'Remember everything.';

const FORMS = [
  'say',
  'say',
  'agent',
  'agent',
  'agent',
  'approval',
  'sleep',
  'check',
  'call',
  'steps',
  'parallel',
] as const;
const MAX_DEPTH = 2;
const SETTINGS = `
models: { default: { provider: openai-compatible, model: m, url: "http://localhost" } }
policies: [{ name: held, tools: wire, then: approve }]`;

/** The chat's state lists the messages whose runs have completed, and its first step says that list. */
export function generateChatCatalog(seed: number): Record<string, string> {
  const random = new SeededRandom(seed, 2);
  const chance = (percent: number): boolean => random.below(100) < percent;
  let count = 0;

  // An agent inside a lock cannot wait for the conversation's turn, so its writes may overlap with another run's.
  const agentOf = (isLocked: boolean): JsonObject => ({
    ...random.pick<JsonObject>([{ history: true, instructions: REMEMBERS }, { history: 3 }, { prompt: 'Go.' }]),
    speak: chance(70),
    max_turns: 4,
    tools: isLocked ? ['look', 'put'] : ['look', ...AGENT_WRITES],
    ...(!isLocked && chance(40) && { agents: [{ agent: 'other', handoff: chance(60) }] }),
    ...(chance(20) && { judge: { max: 2, steps: [{ id: `judge${count}`, check: "!result.endsWith('1')" }] } }),
  });
  const actionOf = (depth: number, isLocked: boolean): JsonObject => {
    const form = random.pick(FORMS.slice(0, depth < MAX_DEPTH ? undefined : -2)) as (typeof FORMS)[number];
    switch (form) {
      case 'say':
        return { say: `Step ${count} of \${{ run.id }}.` };
      case 'agent':
        return { agent: agentOf(isLocked) };
      case 'approval':
        return { approval: {} };
      case 'sleep':
        return { sleep: chance(50) ? '5ms' : '11s' };
      case 'check':
        return { check: `input.message != 'm${random.below(6)}'` };
      case 'call':
        return { tool: 'put' };
      case 'steps':
      case 'parallel':
        return { [form]: stepsOf(depth + 1, isLocked) };
    }
  };
  const stepsOf = (depth: number, isInLock: boolean): JsonObject[] =>
    Array.from({ length: 2 + random.below(2) }, () => {
      const isLocked = chance(8);
      return {
        id: `s${++count}`,
        ...actionOf(depth, isInLock || isLocked),
        ...(isLocked && { lock: 'x' }),
        ...(chance(10) && { timeout: `${TIMEOUT}ms` }),
        ...(chance(10) && { retry: { attempts: 2, delay: '1ms' } }),
        ...(chance(15) && { fallback: { say: 'Sorry, ${{ run.id }}.' } }),
      };
    });

  const tool = (more: JsonObject): JsonObject => ({ command: ['tool'], ...more });
  const files = {
    'tools/look.yaml': tool({ effect: 'read' }),
    'tools/put.yaml': tool({ idempotent: true }),
    'tools/write.yaml': tool({}),
    'tools/wire.yaml': tool({}),
    'agents/other.yaml': { instructions: 'Take over.', tools: AGENT_WRITES, max_turns: 3 },
    'workflows/main.yaml': {
      chat: {
        state: { type: 'object', properties: { log: { type: 'string', default: '' } } },
        remember: { log: '${{ conversation.state.log }}${{ input.message }}' },
      },
      steps: [{ id: 'log', say: 'Log: ${{ conversation.state.log }}' }, ...stepsOf(0, false)],
      ...(chance(25) && { finally: [{ id: 'bye', say: 'Bye from ${{ run.id }}.' }] }),
    },
  };
  const written = Object.entries(files).map(([path, content]) => [path, JSON.stringify(content)]);
  return { 'tenon.yaml': SETTINGS, ...Object.fromEntries(written) };
}
