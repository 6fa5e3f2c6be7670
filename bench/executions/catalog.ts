// Generates random catalogs, from a seed, that nest every kind of step and every modifier.
//
// Each step and each call carries a *place*, such as `/s1[b]{x}/s4#0`. A place lists the enclosing steps, each with its
// item in brackets, its lock in braces and its round after `#`. The invariants work out the author's intent from places
// alone, so they do not depend on the interpreter's own bookkeeping.
import type { Json, JsonObject } from '../../src/expr/value.ts';
import type { ActionKind, Modifier } from '../../src/plan/step.ts';
import { SeededRandom } from '../../src/types/example/seeded-random.ts';

/** The code of a failure that may have had its effect, and that some retries list in `errors` anyway. */
export const RETRIED_UNCERTAIN = 'http_502';
export const REFUSED = 'http_429';
/** The timeout of the steps that have one, in milliseconds. A stalled call takes longer than this. */
export const TIMEOUT = 100;

/** What one reply of each model costs. */
export const REPLY_COSTS: Record<string, number> = { default: 1, backed: 1, backup: 2 };
export const REPLY_TOKENS = 1_000;

const INPUT = {
  type: 'object',
  required: ['at'],
  properties: { at: { type: 'string' }, times: { type: 'integer' } },
};
const OUTPUT = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
const TOOLS: Record<string, JsonObject> = {
  look: { effect: 'read' },
  list: { effect: 'read', output: { type: 'array', items: { type: 'string' } } },
  write: {},
  put: { idempotent: true },
  stubborn: { retry: { attempts: 2, delay: '1ms' } },
  guarded: { lock: 'x', rate: '1000/s' },
  wire: {},
  erase: { effect: 'destructive' },
  /** Causes an event, whose key is the call's place. */
  start: {},
  /** Opens a session that the other steps of its group need, and that the group's `finally` closes. */
  open: {},
  close: {},
  /** These three reverse one step's write, all of a group's writes, and every write that a skill has made. */
  unwrite: {},
  ungroup: {},
  rollback: {},
};
/** A condition that is true in only one of the two runs. */
const IS_FIRST = "run.id.includes('a')";
const WRITES = ['write', 'write', 'write', 'put', 'stubborn', 'guarded', 'wire', 'erase'];
const LEAVES = [
  'write',
  'write',
  'write',
  'write',
  'look',
  'approval',
  'say',
  'sleep',
  'check',
  'value',
  'return',
] as const;
const CONTAINERS = ['steps', 'steps', 'session', 'session', 'event', 'parallel', 'switch', 'split', 'states'] as const;
const CALLS = ['workflow', 'skill', 'agent'] as const;

/**
 * The forms of step that are generated for each kind of action. A new kind needs at least one form, which must be in
 * one of the lists above, so that it gets picked, and must have a case in `#action`.
 */
const FORMS = {
  call: ['write', 'look', 'workflow', 'skill'],
  steps: ['steps', 'session'],
  wait: ['event'],
  agent: ['agent'],
  value: ['value'],
  parallel: ['parallel'],
  switch: ['switch'],
  split: ['split'],
  states: ['states'],
  approval: ['approval'],
  say: ['say'],
  sleep: ['sleep'],
  check: ['check'],
  return: ['return'],
} as const satisfies Record<ActionKind, readonly [Picked, ...Picked[]]>;

type Picked = (typeof LEAVES | typeof CONTAINERS | typeof CALLS)[number];
type Form = (typeof FORMS)[ActionKind][number];

interface Enclosing {
  /** The place, as a template with expressions in it. */
  at: string;
  depth: number;
  mayReturn: boolean;
  /** The step is inside a group that has an undo, which could not tell two equal calls apart. */
  isUndoneWhole: boolean;
}

export function generateCatalog(seed: number): Record<string, string> {
  return new CatalogGenerator(seed).catalog();
}

class CatalogGenerator {
  readonly #random: SeededRandom;
  readonly #files: Record<string, Json> = {};
  #count = 0;

  constructor(seed: number) {
    this.#random = new SeededRandom(seed, 1);
  }

  catalog(): Record<string, string> {
    for (const [name, keys] of Object.entries(TOOLS)) {
      const http = { method: 'POST', url: `https://example.com/${name}` };
      this.#files[`tools/${name}.yaml`] = { input: INPUT, output: OUTPUT, http, ...keys };
    }
    const top = { at: '${{ input.at }}', depth: 2 + this.#random.below(2), mayReturn: true, isUndoneWhole: false };
    this.#files['workflows/main.yaml'] = { input: INPUT, ...this.#block(top) };
    const models = Object.entries(REPLY_COSTS).map(([name, cost]) => {
      const price = { input: 0, output: (cost * 1e6) / REPLY_TOKENS };
      const model = { provider: 'openai-compatible', model: 'm', url: 'https://example.com', attempts: 2, price };
      return [name, { ...model, ...(name === 'backed' && { fallback: 'backup' }) }];
    });
    this.#files['tenon.yaml'] = {
      models: Object.fromEntries(models),
      policies: [{ name: 'wires', tools: ['wire'], ['then' as string]: 'approve', approvers: ['cfo'] }],
      ...(this.#chance(20) && { limits: { cost_per_run: 3 + this.#random.below(20) } }),
    };
    return Object.fromEntries(Object.entries(this.#files).map(([file, value]) => [file, JSON.stringify(value)]));
  }

  #chance(percent: number): boolean {
    return this.#random.below(100) < percent;
  }

  #pick<T>(options: readonly T[]): T {
    return this.#random.pick(options) as T;
  }

  #id(): string {
    return `s${++this.#count}`;
  }

  #steps(enclosing: Enclosing, least: number, most: number): JsonObject[] {
    return Array.from({ length: least + this.#random.below(most - least + 1) }, () => this.#step(enclosing));
  }

  #block(enclosing: Enclosing): JsonObject {
    const steps = this.#steps(enclosing, 1, 3);
    if (!this.#chance(20)) return { steps, result: 0 };
    return { steps, result: 0, finally: this.#finally(this.#pick(['look', 'write']), enclosing.at) };
  }

  #finally(tool: string, at: string): JsonObject[] {
    const steps: JsonObject[] = [{ id: this.#id(), ...this.#cleanup(tool, `${at}/finally`) }];
    if (this.#chance(10)) steps.push({ id: this.#id(), wait: 'never' });
    return steps;
  }

  #cleanup(tool: string, at: string): JsonObject {
    return { tool, with: { at }, message: at, ...(this.#chance(30) && { retry: { attempts: 2, delay: '1ms' } }) };
  }

  #step(enclosing: Enclosing): JsonObject {
    const id = this.#id();
    const isLeaf = enclosing.depth === 0 || this.#chance(30);
    let kind: Form = this.#pick(isLeaf ? LEAVES : this.#chance(65) ? CONTAINERS : CALLS);
    if (kind === 'return' && !enclosing.mayReturn) kind = 'write';
    const step: JsonObject = { id };
    let at = `${enclosing.at}/${id}`;
    let { mayReturn } = enclosing;
    let times = 1;
    /** The place outside the rounds of a `repeat`, which is where a fallback runs. */
    let unrepeated = at;
    let action: JsonObject = {};
    const before: JsonObject[] = [];
    const inside = (): Enclosing => ({
      at,
      depth: enclosing.depth - 1,
      mayReturn,
      isUndoneWhole: enclosing.isUndoneWhole || 'undo' in step,
    });

    // Each function may add its part to the step. They run in this order, and the seeds in tests depend on that.
    // `parent` marks a modifier that `#action` adds to the steps inside a `parallel`, a `split` or `states`.
    const parts: Record<Modifier | 'action', (() => void) | 'parent'> = {
      if: () => {
        if (kind === 'return' || this.#chance(8)) step.if = this.#pick([IS_FIRST, "run.id.includes('b')"]);
      },
      disabled: () => {
        if (!step.if && this.#chance(2)) step.enabled = false;
      },
      forEach: () => {
        if (!this.#chance(25)) return;
        step.as = `${id}_item`;
        if (this.#chance(45)) [step.concurrency, mayReturn] = [3, false];
        if (kind === 'return') delete step.concurrency;
        if (kind === 'write' && !enclosing.isUndoneWhole && this.#chance(30)) [step.for_each, times] = [[7, 7], 2];
        else {
          const list = this.#chance(60) && { id: `${id}_list`, tool: 'list', with: { at } };
          if (list) before.push(list);
          step.for_each = list ? `\${{ steps.${list.id} }}` : ['a', 'b'];
          at += `[\${{ ${step.as} }}]`;
        }
      },
      lock: () => {
        if (!this.#chance(20)) return;
        step.lock = this.#pick(['x', 'x', 'y']);
        at += `{${step.lock}}`;
      },
      repeat: () => {
        unrepeated = at;
        if (times > 1 || !this.#chance(8)) return;
        step.repeat = { max: 2 };
        at += '#${{ index }}';
      },
      retry: () => {
        if (!this.#chance(isLeaf ? 20 : 45)) return;
        const errors = this.#chance(20) && { errors: [REFUSED, RETRIED_UNCERTAIN, 'check', 'gave_up'] };
        step.retry = { attempts: 2 + this.#random.below(2), delay: this.#pick(['0ms', '5ms']), ...errors };
      },
      timeout: () => {
        if (this.#chance(12)) step.timeout = `${TIMEOUT}ms`;
      },
      expect: () => {
        if (this.#chance(5)) step.expect = kind === 'write' ? { ...OUTPUT, properties: { ok: { const: true } } } : {};
      },
      undo: () => {
        if (kind === 'return' || !this.#chance(kind === 'write' ? 40 : isLeaf ? 0 : 15)) return;
        step.undo = this.#cleanup(isLeaf ? 'unwrite' : 'ungroup', `${at}/undo`);
      },
      action: () => {
        // An inner loop has an `index` of its own, so the place of a round is computed before that loop starts.
        action = step.repeat && !isLeaf ? this.#withFixedPlace(inside(), kind) : this.#action(kind, inside(), times);
        Object.assign(step, action);
      },
      message: () => {
        // Two equal calls differ only in the place that their steps' messages show.
        step.message = times > 1 ? `${at}=\${{ index }}` : at;
      },
      fallback: () => {
        if (step.expect || !this.#chance(20)) return;
        const isSimple = !('steps' in action) && (isLeaf || CALLS.includes(kind as never)) && kind !== 'return';
        const again = times === 1 && !step.repeat && !step.undo && isSimple;
        step.fallback = this.#fallback(again && action, { ...inside(), at: unrepeated }, times);
      },
      after: 'parent',
      weight: 'parent',
      next: 'parent',
    };
    for (const add of Object.values(parts)) if (add !== 'parent') add();
    if (before.length === 0) return step;
    return { id: this.#id(), steps: [...before, step], result: 0 };
  }

  #withFixedPlace(enclosing: Enclosing, kind: Form): JsonObject {
    const id = this.#id();
    const inner = this.#action(kind, { ...enclosing, at: `\${{ steps.${id} }}` }, 1);
    const message = `\${{ steps.${id} }}`;
    return {
      steps: [
        { id, value: enclosing.at },
        { id: this.#id(), ...inner, message },
      ],
      result: 0,
    };
  }

  /** `again` is the step's own action, which the fallback may run once more, as when a second agent takes over. */
  #fallback(again: JsonObject | false, enclosing: Enclosing, times: number): JsonObject {
    const errors = this.#chance(20) && { errors: [REFUSED, 'timeout', 'rejected', 'gave_up', 'http_504'] };
    const at = `${enclosing.at}/fallback`;
    if (again && this.#chance(60)) return { ...again, message: enclosing.at, ...errors };
    if (times > 1 || this.#chance(50)) return { value: 0, ...errors };
    return { tool: this.#pick(WRITES), with: { at }, message: at, ...errors };
  }

  #action(kind: Form, enclosing: Enclosing, times: number): JsonObject {
    const { at } = enclosing;
    switch (kind) {
      case 'write':
        return { tool: this.#pick(WRITES), with: { at, times } };
      case 'look':
        return { tool: 'look', with: { at } };
      case 'approval':
        return { approval: { approvers: ['finance'] } };
      case 'say':
        return { say: `At ${at}` };
      case 'sleep':
        return { sleep: this.#pick(['5ms', '200ms']) };
      case 'check':
        return { check: this.#pick([IS_FIRST, 'run.id.length > 0']) };
      case 'value':
        return { value: 1 };
      case 'return':
        return { return: 0 };
      case 'steps':
        return this.#block(enclosing);
      case 'session': {
        const undo = this.#chance(60) && { undo: this.#cleanup('unwrite', `${at}/open/undo`) };
        const open = { id: this.#id(), tool: 'open', with: { at: `${at}/open` }, ...undo };
        const steps = [open, ...this.#steps({ ...enclosing, at: `${at}/inside` }, 1, 2)];
        return { steps, result: 0, finally: this.#finally('close', at) };
      }
      case 'event': {
        const undo = this.#chance(30) && { undo: this.#cleanup('unwrite', `${at}/start/undo`) };
        const start = { id: this.#id(), tool: 'start', with: { at: `${at}/start` }, ...undo };
        const wait = { id: this.#id(), wait: { event: 'done', key: `${at}/start` } };
        return { steps: [start, wait, ...this.#steps(enclosing, 0, 1)], result: 0 };
      }
      case 'parallel': {
        const steps = this.#steps({ ...enclosing, mayReturn: false }, 2, 3);
        if (this.#chance(30)) Object.assign(steps.at(-1) as JsonObject, { after: [steps[0]?.id] });
        return { parallel: steps };
      }
      case 'switch':
        return { switch: [{ ...this.#arm(enclosing), if: IS_FIRST }, this.#arm(enclosing)] };
      case 'split':
        return { split: [1, 2].map((weight) => ({ ...this.#arm(enclosing), weight })) };
      case 'states': {
        const [first, last] = [this.#id(), this.#id()];
        const visit = this.#withFixedPlace({ ...enclosing, at: `${at}@\${{ visits.${first} }}` }, 'steps');
        const next: JsonObject[] = [{ if: `visits.${first} < 2`, to: first }, { to: last }];
        return {
          max: 3,
          states: [
            { id: first, ...visit, next },
            { id: last, value: 0 },
          ],
        };
      }
      case 'workflow':
      case 'skill':
        return { [kind]: this.#routine(kind, enclosing), with: { at } };
      case 'agent':
        return { agent: this.#agent(enclosing), with: { at } };
    }
  }

  #arm(enclosing: Enclosing): JsonObject {
    return { id: this.#id(), steps: this.#steps(enclosing, 1, 1), result: 0 };
  }

  #routine(kind: 'workflow' | 'skill', outer: Enclosing): string {
    const name = this.#id();
    const enclosing = { ...outer, at: '${{ input.at }}', mayReturn: true };
    const routine: JsonObject = { input: INPUT, ...this.#block(enclosing) };
    if (kind === 'skill') {
      if (this.#chance(50))
        routine.rollback = [{ id: this.#id(), ...this.#cleanup('rollback', `${enclosing.at}/rollback`) }];
      if (this.#chance(50)) routine.retry = { attempts: 2, delay: '1ms' };
      if (this.#chance(15)) routine.timeout = `${TIMEOUT}ms`;
      if (this.#chance(30)) routine.ensures = [this.#step({ ...enclosing, depth: 0, mayReturn: false })];
    }
    this.#files[`${kind}s/${name}.yaml`] = routine;
    return name;
  }

  #agent(enclosing: Enclosing, nesting = 0): string {
    const name = this.#id();
    const offer = (kind: string, callee: string): JsonObject => ({
      [kind]: callee,
      with: { at: `\${{ input.at }}/chosen:${callee}`, times: 1 },
    });
    const tools = [...new Set([this.#pick(WRITES), this.#pick([...WRITES, 'look'])])].map((tool) =>
      offer('tool', tool),
    );
    const kind = this.#pick(['workflow', 'skill'] as const);
    const routines = this.#chance(60) && { [`${kind}s`]: [offer(kind, this.#routine(kind, enclosing))] };
    const helper = (): string => this.#agent({ ...enclosing, depth: Math.max(0, enclosing.depth - 1) }, nesting + 1);
    const agents: JsonObject[] = [];
    if (nesting < 2 && this.#chance(30)) agents.push(offer('agent', helper()));
    if (nesting < 2 && this.#chance(30)) {
      agents.push({ agent: helper(), handoff: true, with: { at: '${{ input.at }}/chosen:handoff' } });
    }
    const look = { id: this.#id(), tool: 'look', with: { at: '${{ input.at }}/judge' } };
    const judge = this.#chance(25) && { judge: { max: 2, steps: [look] } };
    const replies = 2 + this.#random.below(10);
    const budget: JsonObject | false =
      this.#chance(35) && (this.#chance(50) ? { max_tokens: replies * REPLY_TOKENS } : { max_cost: replies });
    const model = this.#pick(['default', 'backed']);
    const keys = { model, prompt: 'Go.', max_turns: 8, tools, agents, ...routines, ...judge, ...budget };
    this.#files[`agents/${name}.yaml`] = { input: INPUT, ...keys };
    return name;
  }
}
