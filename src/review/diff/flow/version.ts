import { policiesForTool } from '../../../engine/policy/evaluate.ts';
import { ownField } from '../../../expr/fields.ts';
import { fieldsRead } from '../../../expr/reads.ts';
import { type Expr, visitExpr } from '../../../expr/tree.ts';
import type { Definition, Effect, Tool } from '../../../plan/definition.ts';
import type { Ref } from '../../../plan/reference.ts';
import { varsOf } from '../../../plan/settings.ts';
import type { Step } from '../../../plan/step.ts';
import { placeSteps } from '../placement.ts';
import type { DiffSide } from '../sides.ts';
import { exprToTerm } from './expression.ts';
import type { Capabilities } from './node.ts';
import type { Renames } from './renames.ts';
import { alternatives, literal, objectTerm, type Term, withSource } from './term.ts';
import { isHostChosenByCaller } from './url.ts';

export const EFFECT_RANK: Record<Effect, number> = { read: 0, write: 1, destructive: 2 };

/** One side of a change, in words that both sides share. */
export class CatalogVersion {
  readonly #powers = new Map<Definition, Capabilities>();
  #vars: Term | undefined;

  constructor(
    readonly side: DiffSide,
    readonly renames: Renames,
    readonly isBase: boolean,
  ) {}

  find(ref: Ref): Definition | undefined {
    return this.side.plan.find(ref);
  }

  /** The same definition on the other side. */
  counterpartOf(definition: Definition): Definition | undefined {
    return this.isBase ? this.renames.heirOf(definition) : this.renames.formerOf(definition);
  }

  /** What the base calls a definition. */
  keyOf(ref: Ref): string {
    return `${ref.kind} ${this.isBase ? ref.name : (this.renames.formerOf(ref) ?? ref).name}`;
  }

  /** What the base calls a model or a server. */
  settingKey(section: 'models' | 'servers', name: string): string {
    return this.isBase ? name : (this.renames[section].get(name) ?? name);
  }

  /** The texts in the conditions of the policies that ask which workflow or agent makes a call. */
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

  /** `vars`, by default and in each environment of the new version. */
  get vars(): Term {
    if (this.#vars) return this.#vars;
    const { settings } = this.side.plan;
    const names = [...this.renames.environments].map(([name, former]) => (this.isBase ? former : name));
    const all = [settings.vars, ...names.map((name) => varsOf(settings, name))];
    const fields = Object.keys(Object.assign({}, ...all)).map((name): [string, Term] => {
      const values = all.map((vars) => literal(ownField(vars, name)));
      return [name, withSource({ kind: 'var', name }, alternatives('by environment', values))];
    });
    this.#vars = objectTerm(fields);
    return this.#vars;
  }

  /** Callees first, and without recursion, since chains of calls may be long. */
  powersOf(start: Definition): Capabilities {
    const stack: { definition: Definition; steps?: Step[] }[] = [{ definition: start }];
    const calleeOf = ({ action }: Step): Definition[] =>
      (action.kind === 'call' && [this.find(action.target) ?? []].flat()) || [];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { definition, steps } = top;
      if (steps) {
        const called = steps.flatMap(calleeOf).map((callee) => this.#powers.get(callee) ?? {});
        this.#powers.set(definition, mergeCapabilities([...steps.map(ownPowers), ...called]));
      }
      if (this.#powers.has(definition)) continue;
      this.#powers.set(definition, definition.kind === 'tool' ? this.#powersOfTool(definition) : {});
      if (definition.kind === 'tool') continue;
      const live = [...placeSteps(definition).values()].flatMap(({ step, isOff }) => (isOff ? [] : step));
      stack.push({ definition, steps: live });
      for (const callee of live.flatMap(calleeOf)) stack.push({ definition: callee });
    }
    return this.#powers.get(start) as Capabilities;
  }

  /** A tool that writes on either side counts on both, so a change of its `effect` is told once, at the tool. */
  #powersOfTool(tool: Tool): Capabilities {
    const versions = [tool, this.counterpartOf(tool) as Tool | undefined];
    if (versions.some((one) => one && writeSeverity(one) > 0)) return { writes: tool };
    const { implementation: run, secrets } = tool;
    const compute = (expr: Expr): Term => exprToTerm(expr, { names: { vars: this.vars } });
    if (secrets.length > 0 && run.via === 'http' && isHostChosenByCaller(run.url, compute)) return { writes: tool };
    // The arguments of a read decide whether a policy holds it, and are what the approver is shown.
    return policiesForTool(tool, this.side.plan.settings.policies).some(({ decision }) => decision !== 'allow')
      ? { guard: 'check' }
      : {};
  }
}

/** Above 0 for a tool whose calls the world notices. */
export function writeSeverity({ effect, audience }: Tool): number {
  return 2 * EFFECT_RANK[effect] + (audience === 'public' ? 1 : 0);
}

function ownPowers({ action, undo }: Step): Capabilities {
  const guard = action.kind === 'check' || action.kind === 'approval' ? action.kind : undefined;
  return { guard, asksModel: action.kind === 'agent', undoes: undo !== undefined };
}

export function mergeCapabilities(all: Capabilities[]): Capabilities {
  const joined: Capabilities = {};
  for (const { writes, guard, asksModel, undoes } of all) {
    if (writes && (!joined.writes || writeSeverity(writes) > writeSeverity(joined.writes))) joined.writes = writes;
    if (guard && joined.guard !== 'approval') joined.guard = guard;
    joined.asksModel ||= asksModel;
    joined.undoes ||= undoes;
  }
  return joined;
}
