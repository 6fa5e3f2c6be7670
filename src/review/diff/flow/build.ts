// Builds the flow of a routine. It walks the steps as the engine would, but computes terms (symbolic values) instead of
// real values and records nodes instead of making calls.

import { assertNever, canonicalJson } from '../../../expr/value.ts';
import { maySayResult } from '../../../plan/conversation-use.ts';
import { chatOf, type Routine } from '../../../plan/definition.ts';
import type { Block, Step } from '../../../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { flattenSteps } from '../../../plan/walk.ts';
import { exprText } from '../facets.ts';
import { limitsValues } from '../schemas.ts';
import { walkParallel, walkSplit, walkStates, walkSwitch } from './branching.ts';
import {
  type ArmCondition,
  constant,
  FlowBuilder,
  type FlowOptions,
  type RoutineFrame,
  schemaTerm,
  type Walk,
  type WalkPosition,
  withNames,
} from './builder.ts';
import { walkAgent, walkCall } from './calls.ts';
import { ConversationTerm, dataIn } from './conversation.ts';
import { concatTerms, withSchemaDefaults } from './expression.ts';
import { walkModifiers } from './modifiers.ts';
import type { Flow, FlowSite, FlowSource } from './node.ts';
import {
  ABSENT,
  conjunctsOf,
  inheritSources,
  literal,
  presentIf,
  refTo,
  stripSources,
  type Term,
  term,
  withSource,
} from './term.ts';
import type { CatalogVersion } from './version.ts';

export function buildFlow(routine: Routine, version: CatalogVersion, options: FlowOptions = {}): Flow {
  const builder = new RoutineWalker(version, options);
  const result = builder.walkRoutine(routine, term('input'));
  return { nodes: builder.nodes, result, said: builder.said, disabledSteps: builder.disabledSteps };
}

class RoutineWalker extends FlowBuilder {
  walkRoutine(definition: Routine, args: Term, caller?: WalkPosition): Term {
    const part = (name: string): FlowSource => ({ kind: 'part', definition, part: name });
    const body: RoutineFrame = {
      definition,
      depth: caller ? caller.body.depth + 1 : 0,
      results: new Map(),
      returns: [],
    };
    const names = { vars: this.version.vars, input: withSchemaDefaults(args, definition.input, part('input')) };
    const conversation = chatOf(definition) && new ConversationTerm(definition);
    const position: WalkPosition = {
      ...caller,
      body,
      names: { ...names, ...(conversation && { conversation: conversation.value }) },
    };
    if (caller && limitsValues(definition.input)) this.addSchemaCheck(position, definition.input, args);
    const result = withSource(part('result'), this.#returnScope(position, definition.body));
    if (caller && limitsValues(definition.output)) this.addSchemaCheck(position, definition.output, result);
    const output = withSchemaDefaults(result, definition.output, part('output'));
    conversation?.remember(this, position, output);
    if (!caller && maySayResult(definition)) this.#say(result, part('result'));
    return output;
  }

  #say(text: Term, source: FlowSource): Term {
    for (const value of dataIn(text)) this.said.push({ value, source });
    return text;
  }

  walkStep(outer: WalkPosition, step: Step, arm?: ArmCondition): Term {
    const site = this.siteOf(outer, step);
    const position = { ...outer, site };
    const conditions = arm?.conditions ?? conjunctsOf(this.conditionOf(position, step));
    const alwaysFalse = conditions.find((condition) => stripSources(condition).value === false);
    if (alwaysFalse) {
      this.disabledSteps.set(step, withSource(site, alwaysFalse));
      position.body.results.set(step.id, { value: withSource(site, inheritSources(ABSENT, alwaysFalse)) });
    } else {
      this.#conditional(
        position,
        conditions,
        arm?.conditionText ?? `runs only if \`${exprText(step.if)}\``,
        (inner) => {
          const value = withSource(
            site,
            walkModifiers(this, inner, step, (innermost) => this.#action(innermost, step)),
          );
          inner.body.results.set(step.id, { value, region: inner.region, after: this.lastAction });
          return value;
        },
      );
    }
    return this.resultOf(outer, step.id);
  }

  /** Walks a block that a `return` inside it can end. */
  #returnScope(position: WalkPosition, block: Block): Term {
    const returns: Term[] = [];
    const inside = { ...position, body: { ...position.body, returns } };
    const walk: Walk = (inner) => this.#block(inner, block);
    const isNested = position.site && flattenSteps(block.steps).some(({ action }) => action.kind === 'return');
    const last = isNested ? this.addRegion(inside, 'routine', {}, walk) : walk(inside);
    return returns.length > 0 ? term('first', [...returns, last]) : last;
  }

  #block(position: WalkPosition, { steps, result, finally: cleanup }: Block, isRollback = false): Term {
    const walk: Walk = (inner) => {
      const last = this.#sequence(inner, steps);
      return result ? this.compute(inner, result) : last;
    };
    const [first] = cleanup ?? [];
    if (!cleanup || !first) return walk(position);
    const site = this.siteOf(position, first);
    const region = this.addNode({ ...position, site }, isRollback ? 'revertible' : 'finalized');
    const value = this.walkInside(position, region, walk);
    const handler = this.addNode({ ...position, site }, isRollback ? 'rollback' : 'finally', { of: refTo(region) });
    const after = isRollback ? withNames(position, { error: term('error', [refTo(region)]) }) : position;
    this.walkInside(after, handler, (inner) => this.#sequence(inner, cleanup));
    return value;
  }

  #sequence(position: WalkPosition, steps: Step[]): Term {
    return steps.reduce((_last, step) => this.walkStep(position, step), ABSENT);
  }

  #conditional(position: WalkPosition, conditions: Term[], conditionText: string, walk: Walk): Term {
    if (conditions.length === 0) return walk(position);
    const region = this.addNode(position, 'if');
    region.conditions = conditions.map((condition) => withSource(region.site, condition));
    region.conditionText = conditionText;
    return this.walkInside(position, region, walk);
  }

  #action(position: WalkPosition, step: Step): Term {
    const { action } = step;
    // The message is computed for every kind of step, because a `reveal` in it shows data to people.
    const message = this.setting(position, step.message);
    switch (action.kind) {
      case 'value':
        return this.compute(position, action.value);
      case 'call':
        return walkCall(this, position, step, action);
      case 'agent': {
        const answer = walkAgent(this, position, step, action);
        return action.speak ? this.#say(answer, position.site as FlowSite) : answer;
      }
      case 'steps':
        if (step.id === SKILL_STEPS_ID) return this.#returnScope(position, action);
        if (step.id === SKILL_ENSURES_ID)
          return this.#block(withNames(position, { result: this.resultOf(position, SKILL_STEPS_ID) }), action);
        return this.#block(position, action, step.id === SKILL_ATTEMPT_ID);
      case 'parallel':
        return walkParallel(this, position, action.steps);
      case 'switch':
        return walkSwitch(this, position, action.steps);
      case 'split':
        return walkSplit(this, position, step, action);
      case 'states':
        return walkStates(this, position, action);
      case 'approval': {
        const node = this.addNode(position, 'approval', {
          message: this.setting(position, action.message) ?? message,
          form: action.form === undefined ? undefined : literal(canonicalJson(action.form)),
        });
        node.capabilities = { guard: 'approval' };
        return refTo(node);
      }
      case 'check':
        // Each operand of `&&` gets its own node, so that adding an operand counts as adding a check.
        for (const value of conjunctsOf(this.compute(position, action.condition))) {
          const condition = { value, written: action.condition };
          const node = this.addNode(position, 'check', { condition, code: constant(action.code ?? 'check'), message });
          node.codes = [action.code ?? 'check'];
          node.capabilities = { guard: 'check' };
        }
        return literal(null);
      case 'wait': {
        const settings = action.events.flatMap(({ event, key, schema }, index) => {
          const label = index === 0 ? 'wait' : `wait[${index}]`;
          return [
            [`${label}.event`, constant(event)],
            [`${label}.key`, this.setting(position, key)],
            [`${label}.schema`, schemaTerm(schema)],
          ];
        });
        return refTo(this.addNode(position, 'wait', Object.fromEntries(settings)));
      }
      case 'say':
        return this.#say(concatTerms([this.compute(position, action.text)]), position.site as FlowSite);
      case 'sleep':
        this.addNode(position, 'sleep', { sleep: literal(action.duration) });
        return literal(null);
      case 'return': {
        const value = withSource(position.site as FlowSite, this.compute(position, action.value));
        position.body.returns.push(presentIf([refTo(this.addNode(position, 'return'))], value));
        return ABSENT;
      }
      default:
        return assertNever(action);
    }
  }
}
