// Generates random catalogs from a seed. They nest every kind of step and modifier. Every value is a whole number, so
// most of them are valid.
import type { Json, JsonObject } from '../../src/expr/value.ts';
import { SeededRandom } from '../../src/types/example/seeded-random.ts';

/** Each file as plain data. Every name is a word followed by a unique number, so a text replacement can rename it. */
export type CatalogFiles = Record<string, JsonObject>;

export class Random {
  readonly #source: SeededRandom;
  #names = 100;

  constructor(seed: number) {
    this.#source = new SeededRandom(Math.imul(seed, 0x2c1b3c6d), 1);
  }

  below(count: number): number {
    return this.#source.below(count);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(options: readonly T[]): T {
    return this.#source.pick(options) as T;
  }

  name(word: string): string {
    return `${word}${this.#names++}`;
  }
}

export const embed = (expression: string): string => `\${{ ${expression} }}`;

/** What a generated step may read and call, and how deeply it may nest. */
export interface Scope {
  /** Expressions that evaluate to a whole number. */
  numbers: string[];
  /** Expressions that evaluate to a boolean. */
  flags: string[];
  callees: JsonObject[];
  depth: number;
  mayReturn?: boolean;
}

export const TOOLS = { reads: ['look1', 'quote2'], writes: ['pay3', 'note4', 'void5'] };
const ROLES = ['finance', 'legal', 'ops'];
const CODES = ['check', 'rejected', 'denied', 'timeout', 'http_500', 'limit'];

export const ROUTINE_SCOPE: Scope = {
  numbers: ['input.n', 'input.m', 'vars.limit6', 'vars.step7', 'vars.fees8.low'],
  flags: ['input.trusted', 'vars.live9'],
  callees: [],
  depth: 1,
};

const numberSchema = (n: JsonObject = {}): JsonObject => ({
  type: 'object',
  required: ['n'],
  properties: { n: { type: 'integer', ...n } },
});

export function generateCatalog(random: Random): CatalogFiles {
  const steps = new StepGenerator(random);
  const files: CatalogFiles = { 'tenon.yaml': settings(random), ...tools(random) };
  const callees: JsonObject[] = [];
  const add = (kind: string, own: (scope: Scope) => JsonObject): void => {
    const name = random.name(kind);
    const properties = {
      n: { type: 'integer', ...(random.chance(25) && { maximum: 12 }) },
      m: { type: 'integer', default: random.below(9) },
      trusted: { type: 'boolean', default: random.chance(30) },
    };
    const scope = { ...ROUTINE_SCOPE, callees: [...callees], depth: kind === 'skill' ? 1 : 2, mayReturn: true };
    const input = { type: 'object', required: ['n'], properties };
    files[`${kind}s/${name}.yaml`] = { description: `About ${random.below(9)}.`, input, ...own(scope) };
    callees.push({ [kind]: name });
  };
  for (let count = random.below(3); count > 0; count--) add('skill', (scope) => steps.skill(scope));
  if (random.chance(30)) add('agent', (scope) => steps.agent(scope));
  for (let count = 1 + random.below(2); count > 0; count--) {
    const triggers = [{ cron: `0 ${random.below(9)} * * *`, with: { n: embed('vars.step7') } }];
    add('workflow', (scope) => ({
      ...steps.block(scope, 2 + random.below(3)),
      ...(random.chance(15) && { triggers }),
    }));
  }
  return files;
}

function settings(random: Random): JsonObject {
  const policy = (tool: string, decision: string): JsonObject => ({
    name: random.name('policy'),
    tools: [tool],
    if: `input.n > ${random.pick(['vars.limit6', '7', '11'])}`,
    // biome-ignore lint/suspicious/noThenProperty: a key of the format
    then: decision,
    ...(decision === 'approve' && { approvers: [random.pick(ROLES)] }),
  });
  const policies = [
    policy('pay3', 'approve'),
    policy('note4', 'deny'),
    policy('pay3', 'allow'),
    policy('look1', 'approve'),
  ];
  return {
    vars: { limit6: 6, step7: 2, fees8: { low: 1, high: 9 }, live9: true, bank10: 'https://bank.example.com' },
    environments: { production11: { limit6: 4, bank10: 'https://live.example.com' } },
    models: {
      model12: {
        provider: 'openai-compatible',
        model: 'small',
        url: 'https://models.example.com',
        api_key: embed('secrets.MODEL_KEY'),
      },
    },
    policies: policies.filter(() => random.chance(30)),
  };
}

function tools(random: Random): CatalogFiles {
  const tool = (effect: string, url: string, secret?: string): JsonObject => ({
    description: `Does ${random.below(9)}.`,
    effect,
    input: {
      ...numberSchema(),
      properties: {
        n: { type: 'integer', ...(random.chance(25) && { maximum: 14 }) },
        m: { type: 'integer', default: 1 },
      },
    },
    output: numberSchema(),
    http: {
      method: effect === 'read' ? 'GET' : 'POST',
      url,
      [effect === 'read' ? 'query' : 'json']: { n: embed('input.n'), m: embed('input.m') },
      ...(secret && { headers: { Authorization: `Bearer ${embed(`secrets.${secret}`)}` } }),
    },
    ...(random.chance(15) && { idempotent: effect !== 'read' }),
    ...(random.chance(15) && { retry: { attempts: 2 } }),
    ...(random.chance(15) && { timeout: '10s' }),
    ...(random.chance(10) && { lock: 'tool' }),
  });
  return {
    'tools/look1.yaml': tool('read', 'https://shop.example.com/orders'),
    'tools/quote2.yaml': tool('read', `${embed('vars.bank10')}/quotes`, 'BANK_KEY'),
    'tools/pay3.yaml': tool('destructive', `${embed('vars.bank10')}/payments`, 'BANK_KEY'),
    'tools/note4.yaml': tool('write', 'https://shop.example.com/notes'),
    'tools/void5.yaml': tool('write', 'https://shop.example.com/voids', 'SHOP_KEY'),
  };
}

/** Generates steps. Each step that has a result returns an object with the number `n`. */
export class StepGenerator {
  constructor(private readonly random: Random) {}

  number(scope: Scope): string {
    const { random } = this;
    // The latest values are read most, so that data flows through many steps.
    const operand = (): string => random.pick(random.chance(60) ? scope.numbers.slice(-2) : scope.numbers);
    if (random.chance(50)) return operand();
    if (random.chance(15)) return `(${this.condition(scope)} ? ${operand()} : ${random.below(9)})`;
    return `(${operand()} ${random.pick(['+', '-', '+'])} ${random.chance(60) ? 1 + random.below(5) : operand()})`;
  }

  condition(scope: Scope, operators = ['>', '<']): string {
    const { random } = this;
    if (random.chance(20)) return `${random.pick(['', '!'])}${random.pick(scope.flags)}`;
    const test = `${random.pick(scope.numbers.slice(random.chance(50) ? -2 : 0))} ${random.pick(operators)} ${2 + random.below(7)}`;
    return random.chance(15) ? `${test} ${random.pick(['&&', '||'])} ${this.condition(scope)}` : test;
  }

  block(outer: Scope, length = 1 + this.random.below(3)): JsonObject {
    const scope = { ...outer };
    const steps = this.#sequence(scope, length);
    const cleanup = this.random.chance(12) && { finally: [this.#cleanup(outer)] };
    return { steps, result: { n: embed(this.number(scope)) }, ...cleanup };
  }

  skill(scope: Scope): JsonObject {
    const { random } = this;
    const guard = (numbers: string[]): Json[] => [{ id: random.name('s'), ...this.#check({ ...scope, numbers }) }];
    return {
      ...this.block(scope),
      ...(random.chance(20) && { requires: guard(scope.numbers) }),
      ...(random.chance(20) && { ensures: guard([...scope.numbers, 'result.n']) }),
      ...(random.chance(15) && { rollback: [this.#cleanup(scope)] }),
      ...(random.chance(10) && { retry: { attempts: 2 } }),
    };
  }

  agent(scope: Scope): JsonObject {
    const { random } = this;
    const offer = (tool: string): Json => (random.chance(40) ? { tool, with: { m: embed(this.number(scope)) } } : tool);
    const skills = scope.callees.flatMap(({ skill }) => (skill && random.chance(40) ? skill : []));
    const judgeStep = { id: random.name('s'), ...this.#check({ ...scope, numbers: [...scope.numbers, 'result.n'] }) };
    return {
      model: 'model12',
      instructions: `Spend at most ${embed(this.number(scope))}.`,
      ...(random.chance(70) && { prompt: `Case ${embed(this.number(scope))}.` }),
      ...(random.chance(20) && { constraints: ['Ask 2 times.'] }),
      tools: [offer(random.pick(TOOLS.reads)), offer(random.pick(TOOLS.writes))],
      ...(skills.length > 0 && { skills }),
      max_turns: 2 + random.below(3),
      output: numberSchema(),
      ...(random.chance(25) && { judge: { max: 2, steps: [judgeStep] } }),
    };
  }

  /** Generates one step, and adds its result to the scope. */
  step(scope: Scope, mayBeSkipped = true): JsonObject {
    const { random } = this;
    const id = random.name('s');
    const modifiers: JsonObject = {};
    const inner = { ...scope, depth: scope.depth - 1 };
    if (mayBeSkipped && random.chance(22)) modifiers.if = this.condition(scope);
    if (random.chance(8)) {
      Object.assign(modifiers, { for_each: embed(`[${this.number(scope)}, ${random.below(9)}]`) });
      if (random.chance(30)) Object.assign(modifiers, { concurrency: 2 });
      Object.assign(inner, { numbers: [...inner.numbers, 'item'], mayReturn: false });
    } else if (random.chance(5)) {
      modifiers.repeat = { max: 2 + random.below(2), from: { n: 0 }, ...(random.chance(40) && { until: 'index > 0' }) };
      inner.numbers = [...inner.numbers, 'index'];
    }
    const [action, givesNumber] = this.#action(inner);
    if ('return' in action) return { id, if: this.condition(scope), ...action };
    if (modifiers.repeat && !givesNumber) modifiers.repeat = { max: 2 };
    for (const key of ['lock', 'retry', 'timeout', 'fallback', 'undo']) {
      if (!('value' in action) && random.chance(key === 'fallback' ? 12 : 6))
        modifiers[key] = this.modifier(key, scope);
    }
    if (givesNumber && random.chance(4)) modifiers.expect = numberSchema({ maximum: 8 });
    const whole = modifiers.if ? `(steps.${id}?.n ?? 0)` : `steps.${id}.n`;
    const counted = modifiers.if ? `(steps.${id}?.length ?? 0)` : `(steps.${id}[0]?.n ?? 0)`;
    if (givesNumber) scope.numbers = [...scope.numbers, modifiers.for_each ? counted : whole];
    return { id, ...action, ...modifiers };
  }

  modifier(key: string, scope: Scope): Json {
    const { random } = this;
    const errors = random.chance(30) && { errors: [random.pick(CODES)] };
    switch (key) {
      case 'if':
        return this.condition(scope);
      case 'enabled':
        return false;
      case 'for_each':
        return embed(`[1, ${this.number(scope)}]`);
      case 'repeat':
        return { max: 2 };
      case 'lock':
        return `account-${embed(this.number(scope))}`;
      case 'retry':
        return { attempts: 2 + random.below(2), ...errors };
      case 'timeout':
        return random.pick(['5s', '1m']);
      case 'undo':
        return this.#call('void5', scope);
      default: {
        const withError = { ...scope, flags: [...scope.flags, "(error.code == 'check')"] };
        const value = { value: { n: embed(this.number(withError)) } };
        return { ...(random.chance(50) ? value : this.#call('note4', withError)), ...errors };
      }
    }
  }

  #sequence(scope: Scope, length: number): Json[] {
    return Array.from({ length }, () => this.step(scope));
  }

  #cleanup(scope: Scope): JsonObject {
    return { id: this.random.name('s'), ...this.#call(this.random.pick(TOOLS.writes), scope) };
  }

  #call(tool: string, scope: Scope): JsonObject {
    return { tool, with: { n: embed(this.number(scope)), ...(this.random.chance(20) && { m: this.random.below(4) }) } };
  }

  #check(scope: Scope): JsonObject {
    const test = `${this.number(scope)} < ${8 + this.random.below(8)}`;
    return { check: this.random.chance(25) ? `${test} && ${this.number(scope)} > 1` : test };
  }

  /** Generates an action, and says whether its result has a number. */
  #action(scope: Scope): [JsonObject, boolean] {
    const { random } = this;
    if (scope.depth >= 0 && random.chance(30)) return this.#compound(scope);
    const roll = random.below(100);
    if (roll < 25) return [this.#call(random.pick(TOOLS.writes), scope), true];
    if (roll < 38) return [this.#call(random.pick(TOOLS.reads), scope), true];
    if (roll < 55) return [{ value: { n: embed(this.number(scope)), spare: random.below(9) } }, true];
    if (roll < 63) return [this.#check(scope), false];
    if (roll < 73) {
      const message = `Allow ${embed(this.number(scope))}?`;
      return [{ approval: { message, ...(random.chance(80) && { approvers: [random.pick(ROLES)] }) } }, false];
    }
    if (roll < 75) return [{ sleep: '7s' }, false];
    if (roll < 77) return [{ wait: { event: 'paid', key: `key-${embed(this.number(scope))}` } }, false];
    if (roll < 80 && scope.mayReturn) return [{ return: { n: embed(this.number(scope)) } }, false];
    if (roll < 84) return [{ agent: this.agent(scope) }, true];
    if (scope.callees.length === 0) return [this.#call('pay3', scope), true];
    const args = { n: embed(this.number(scope)), ...(random.chance(25) && { trusted: random.chance(50) }) };
    return [{ ...random.pick(scope.callees), with: args }, true];
  }

  #compound(scope: Scope): [JsonObject, boolean] {
    const { random } = this;
    const arm = (more: JsonObject, within = scope): JsonObject => {
      if (random.chance(50)) return { id: random.name('s'), ...this.block({ ...within }), ...more };
      return { id: random.name('s'), ...this.#call(random.pick([...TOOLS.reads, ...TOOLS.writes]), within), ...more };
    };
    switch (random.below(6)) {
      case 0: {
        const branchScope = { ...scope, mayReturn: false };
        const steps = [0, 1, 2]
          .slice(random.below(2))
          .map(() => this.step(random.chance(40) ? branchScope : { ...branchScope }));
        if (random.chance(30)) (steps[1] as JsonObject).after = [steps[0]?.id as string];
        return [{ parallel: steps }, false];
      }
      case 1: {
        const arms = [0, 1].slice(random.below(2)).map(() => arm({ if: this.condition(scope) }));
        return [{ switch: [...arms, arm({})] }, true];
      }
      case 2: {
        const by = random.chance(40) && { by: embed(this.number(scope)) };
        return [{ split: [arm({ weight: 3 }), arm({ weight: 1 + random.below(4) })], ...by }, true];
      }
      case 3: {
        const [first, second, last] = [random.name('s'), random.name('s'), random.name('s')];
        const within = {
          ...scope,
          flags: [...scope.flags, `(previous?.id == '${second}')`],
          numbers: [...scope.numbers, `visits.${first}`, `(steps.${second}?.n ?? 0)`],
        };
        const states = [
          arm({ id: first, next: [{ if: this.condition(scope), to: last }, { to: second }] }, within),
          arm({ id: second, next: [{ if: `visits.${second} < 2`, to: first }, { to: last }] }, within),
          arm({ id: last }, within),
        ];
        return [{ states, max: 4 + random.below(3) }, true];
      }
      default:
        return [this.block(scope), true];
    }
  }
}
