// One version of the catalog as the flow analysis sees it: its variables as terms (symbolic values), and what each
// definition may do.
import { policiesForTool } from '../../../engine/policy/evaluate.ts';
import { fieldsRead, visitExpr } from '../../../expr/tree.ts';
import { assertNever, ownField } from '../../../expr/value.ts';
import { readsHistory } from '../../../plan/conversation-use.ts';
import type { Definition, Effect, Implementation, Tool } from '../../../plan/definition.ts';
import type { Ref } from '../../../plan/reference.ts';
import { varsOf } from '../../../plan/settings.ts';
import type { ActionKind, Modifier, Step } from '../../../plan/step.ts';
import { type StepPosition, stepIndexOf } from '../../../plan/walk.ts';
import type { DiffSide } from '../sides.ts';
import { exprToTerm } from './expression.ts';
import type { Capabilities } from './node.ts';
import type { Renames } from './renames.ts';
import { alternatives, literal, objectTerm, type Term, withSource } from './term.ts';
import { isHostChosenByCaller } from './url.ts';

/** Orders a tool's `effect` from the least dangerous to the most. */
export const EFFECT_RANK: Record<Effect, number> = { read: 0, write: 1, destructive: 2 };

/**
 * The base or the head, as the flow analysis sees it. Renamed things get their base names, so that the two versions can
 * be compared.
 */
export class CatalogVersion {
  readonly #capabilities = new Map<Definition, Capabilities>();
  #vars: Term | undefined;

  constructor(
    readonly side: DiffSide,
    readonly renames: Renames,
    readonly isBase: boolean,
  ) {}

  find(ref: Ref): Definition | undefined {
    return this.side.plan.find(ref);
  }

  /** Returns the same definition in the other version, following a rename. */
  counterpartOf(definition: Definition): Definition | undefined {
    return this.isBase ? this.renames.inHead(definition) : this.renames.inBase(definition);
  }

  /** Returns a key for a definition that uses its name in the base. */
  keyOf(ref: Ref): string {
    return `${ref.kind} ${this.isBase ? ref.name : (this.renames.inBase(ref) ?? ref).name}`;
  }

  /** Returns the name that a model or a server has in the base. */
  settingKey(section: 'models' | 'servers', name: string): string {
    return this.isBase ? name : (this.renames[section].get(name) ?? name);
  }

  /** Returns the string literals in the conditions of the policies that read `caller.workflow` or `caller.agent`. */
  callerNames(field: 'workflow' | 'agent'): string[] {
    return this.side.plan.settings.policies.flatMap(({ if: condition }) => {
      const texts: string[] = [];
      if (condition && fieldsRead('caller', [condition]).includes(field)) {
        visitExpr(
          condition,
          (node) => node.t === 'literal' && typeof node.value === 'string' && texts.push(node.value),
        );
      }
      return texts;
    });
  }

  /** Returns this version's name for an environment of the head. Null stands for a run without one. */
  environmentName(inHead: string | null): string | null {
    return this.isBase && inHead !== null ? (this.renames.environments.get(inHead) ?? inHead) : inHead;
  }

  /** The term for `vars`. It covers each variable's default and its value in each environment of the head. */
  get vars(): Term {
    this.#vars ??= this.varsIn([null, ...this.renames.environments.keys()]);
    return this.#vars;
  }

  /** The term for `vars` in some environments of the head. */
  varsIn(environments: (string | null)[]): Term {
    const all = environments.map((name) => varsOf(this.side.plan.settings, this.environmentName(name)));
    const fields = Object.keys(Object.assign({}, ...all)).map((name): [string, Term] => {
      const values = all.map((vars) => literal(ownField(vars, name)));
      return [name, withSource({ kind: 'var', name }, alternatives('by environment', values))];
    });
    return objectTerm(fields);
  }

  /**
   * Works out what a definition may do, callees first. It uses a stack instead of recursion, because chains of calls
   * may be long.
   */
  capabilitiesOf(start: Definition): Capabilities {
    const stack: { definition: Definition; steps?: Step[] }[] = [{ definition: start }];
    const calleeOf = ({ action }: Step): Definition[] =>
      (action.kind === 'call' && [this.find(action.target) ?? []].flat()) || [];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { definition, steps } = top;
      if (steps) {
        const own = { readsHistory: readsHistory(definition) };
        const called = steps.flatMap(calleeOf).map((callee) => this.#capabilities.get(callee) ?? {});
        this.#capabilities.set(definition, mergeCapabilities([own, ...steps.flatMap(capabilitiesOfStep), ...called]));
      }
      if (this.#capabilities.has(definition)) continue;
      this.#capabilities.set(definition, definition.kind === 'tool' ? this.#capabilitiesOfTool(definition) : {});
      if (definition.kind === 'tool') continue;
      const enabledSteps = [...stepIndexOf(definition).values()].filter(isEnabled).map(({ step }) => step);
      stack.push({ definition, steps: enabledSteps });
      for (const callee of enabledSteps.flatMap(calleeOf)) stack.push({ definition: callee });
    }
    return this.#capabilities.get(start) as Capabilities;
  }

  /**
   * A tool that writes in either version counts as a write in both, so that a change of its `effect` is reported once,
   * at the tool.
   */
  #capabilitiesOfTool(tool: Tool): Capabilities {
    const versions = [tool, this.counterpartOf(tool) as Tool | undefined];
    if (versions.some((tool) => tool && writeSeverity(tool) > 0)) return { writes: tool };
    if (tool.secrets.length > 0 && this.#callerChoosesHost(tool.implementation)) return { writes: tool };
    // A read that a policy can deny or hold counts as a guard: its arguments decide the policy, and the approver sees
    // them.
    return policiesForTool(tool, this.side.plan.settings.policies).some(({ decision }) => decision !== 'allow')
      ? { guard: 'check' }
      : {};
  }

  /** Whether the arguments of a call are known to decide which host it goes to, and so who gets the tool's secrets. */
  #callerChoosesHost(implementation: Implementation): boolean {
    switch (implementation.via) {
      case 'http':
        return isHostChosenByCaller(implementation.url, (expr) => exprToTerm(expr, { names: { vars: this.vars } }));
      case 'handler':
      case 'command':
      case 'mcp':
        return false;
      default:
        return assertNever(implementation);
    }
  }
}

/** Ranks how much a tool's calls can change outside Tenon. It is 0 only for an internal read. */
export function writeSeverity({ effect, audience }: Tool): number {
  return 2 * EFFECT_RANK[effect] + (audience === 'public' ? 1 : 0);
}

/** Whether a step can run: neither it nor a step around it has `enabled: false` or `if: false`. */
function isEnabled({ step, parent }: StepPosition): boolean {
  if (step.disabled || (step.if?.t === 'literal' && step.if.value === false)) return false;
  return !parent || isEnabled(parent);
}

/** What each kind of step does itself. The steps inside it and its callee are counted separately. */
const ACTION_CAPABILITIES: Record<ActionKind, Capabilities> = {
  call: {},
  agent: { callsModel: true },
  value: {},
  steps: {},
  parallel: {},
  switch: {},
  split: {},
  states: {},
  approval: { guard: 'approval' },
  wait: {},
  say: {},
  sleep: {},
  check: { guard: 'check' },
  return: {},
};

/** What each modifier adds to that, if anything. */
const MODIFIER_CAPABILITIES: Record<Modifier, Capabilities | null> = {
  disabled: null,
  if: null,
  forEach: null,
  lock: null,
  fallback: null,
  repeat: null,
  retry: null,
  timeout: null,
  expect: null,
  undo: { registersUndo: true },
  message: null,
  after: null,
  weight: null,
  next: null,
};

const CAPABLE_MODIFIERS = Object.entries(MODIFIER_CAPABILITIES).filter(([, added]) => added) as [
  Modifier,
  Capabilities,
][];

function capabilitiesOfStep(step: Step): Capabilities[] {
  const all = [ACTION_CAPABILITIES[step.action.kind]];
  for (const [modifier, added] of CAPABLE_MODIFIERS) if (step[modifier] !== undefined) all.push(added);
  return all;
}

/** Combines capabilities, and keeps the most severe write and the strongest guard. */
export function mergeCapabilities(all: Capabilities[]): Capabilities {
  const merged: Capabilities = {};
  for (const { writes, guard, callsModel, readsHistory, registersUndo } of all) {
    if (writes && (!merged.writes || writeSeverity(writes) > writeSeverity(merged.writes))) merged.writes = writes;
    if (guard && merged.guard !== 'approval') merged.guard = guard;
    merged.callsModel ||= callsModel;
    merged.readsHistory ||= readsHistory;
    merged.registersUndo ||= registersUndo;
  }
  return merged;
}
