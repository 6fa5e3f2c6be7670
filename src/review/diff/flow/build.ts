// Builds the flow of a routine. It walks the steps as the engine would, but computes terms instead of values and
// records nodes instead of making calls.

import { functionParametersOf } from '../../../engine/agent/parameters.ts';
import { describeForModel } from '../../../engine/agent/toolset.ts';
import type { Expr } from '../../../expr/tree.ts';
import { canonicalJson } from '../../../expr/value.ts';
import { type AgentAction, callableStepsOf, fixedArgumentNames, judgeOf } from '../../../plan/agent.ts';
import { addToGroup, reachable } from '../../../plan/collections.ts';
import type { Routine } from '../../../plan/definition.ts';
import type { Schema } from '../../../plan/reference.ts';
import type { ActionOf, Block, Step } from '../../../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { allSteps, flattenSteps } from '../../../plan/walk.ts';
import { schemaFingerprint } from '../../breaking/fingerprint.ts';
import { cardPartOf } from '../../card.ts';
import { exprText, setText } from '../facets.ts';
import { limitsValues } from '../schemas.ts';
import { exprToTerm, fieldDefault, withSchemaDefaults } from './expression.ts';
import {
  actionsIn,
  type Flow,
  type FlowNode,
  type FlowSite,
  type FlowSource,
  isAction,
  isPassive,
  type NodeSetting,
} from './node.ts';
import {
  ABSENT,
  conjunctsOf,
  fieldTerm,
  inheritSources,
  isSameTerm,
  literal,
  not,
  objectTerm,
  presentIf,
  refTo,
  stripSources,
  type Term,
  term,
  withSource,
} from './term.ts';
import { type CatalogVersion, mergeCapabilities } from './version.ts';

export interface FlowOptions {
  /** Whether a call to this routine is replaced by the routine's steps. */
  inlines?(callee: Routine): boolean;
  /** For some `split` steps, the arm that is assumed to be chosen. */
  pins?: Map<Step, Step>;
}

/** Inlining shared callees can grow exponentially, so beyond these limits a call stays a call. */
const [MAX_INLINED_STEPS, MAX_INLINING_DEPTH] = [20_000, 40];

/** The run goes on after a failure inside one of these regions, so a later step may find a result missing. */
const CONTINUES_AFTER_FAILURE = new Set<FlowNode['kind']>(['try', 'finalized', 'revertible']);

/** The position of the walk: the routine, the names in scope, and the enclosing region and step. */
interface Position {
  body: RoutineFrame;
  names: Record<string, Term>;
  region?: FlowNode;
  site?: FlowSite;
}

/** The state of one routine in the walk. An inlined routine gets a new one for each call. */
interface RoutineFrame {
  definition: Routine;
  depth: number;
  results: Map<string, StepResult>;
  returns: Term[];
}

interface StepResult {
  value: Term;
  /** The region that produced the result, and the last action before it. */
  region?: FlowNode;
  after?: FlowNode;
}

type Settings = Record<string, NodeSetting | Term | undefined>;
type Walk = (position: Position) => Term;

export function buildFlow(routine: Routine, version: CatalogVersion, options: FlowOptions = {}): Flow {
  const builder = new FlowBuilder(version, options);
  const result = builder.routine(routine, term('input'));
  return { nodes: builder.nodes, result, disabledSteps: builder.disabledSteps };
}

class FlowBuilder {
  readonly nodes: FlowNode[] = [];
  readonly disabledSteps = new Map<Step, Term>();
  #lastAction: FlowNode | undefined;
  #inlinedSteps = 0;

  constructor(
    private readonly version: CatalogVersion,
    private readonly options: FlowOptions,
  ) {}

  routine(definition: Routine, args: Term, caller?: Position): Term {
    const part = (name: string): FlowSource => ({ kind: 'part', definition, part: name });
    const body: RoutineFrame = {
      definition,
      depth: caller ? caller.body.depth + 1 : 0,
      results: new Map(),
      returns: [],
    };
    const names = { vars: this.version.vars, input: withSchemaDefaults(args, definition.input, part('input')) };
    const position: Position = { ...caller, body, names };
    if (caller && limitsValues(definition.input)) this.#schema(position, definition.input, args);
    const result = withSource(part('result'), this.#returnScope(position, definition.body));
    if (caller && limitsValues(definition.output)) this.#schema(position, definition.output, result);
    return withSchemaDefaults(result, definition.output, part('output'));
  }

  /** Walks a block that a `return` inside it can end. */
  #returnScope(position: Position, block: Block): Term {
    const returns: Term[] = [];
    const inside = { ...position, body: { ...position.body, returns } };
    const walk: Walk = (inner) => this.#block(inner, block);
    const isNested = position.site && flattenSteps(block.steps).some(({ action }) => action.kind === 'return');
    const last = isNested ? this.#within(inside, 'routine', {}, walk) : walk(inside);
    return returns.length > 0 ? term('first', [...returns, last]) : last;
  }

  #block(position: Position, { steps, result, finally: cleanup }: Block, isRollback = false): Term {
    const walk: Walk = (inner) => {
      const last = this.#sequence(inner, steps);
      return result ? this.#compute(inner, result) : last;
    };
    const [first] = cleanup ?? [];
    if (!cleanup || !first) return walk(position);
    const site = this.#siteOf(position, first);
    const region = this.#add({ ...position, site }, isRollback ? 'revertible' : 'finalized');
    const value = this.#inside(position, region, walk);
    const handler = this.#add({ ...position, site }, isRollback ? 'rollback' : 'finally', { of: refTo(region) });
    const after = isRollback ? withNames(position, { error: term('error', [refTo(region)]) }) : position;
    this.#inside(after, handler, (inner) => this.#sequence(inner, cleanup));
    return value;
  }

  #sequence(position: Position, steps: Step[]): Term {
    return steps.reduce((_last, step) => this.#step(position, step), ABSENT);
  }

  /** Walks a step, and returns its result as later steps see it. */
  #step(outer: Position, step: Step, arm?: { conditions: Term[]; conditionText: string }): Term {
    const site = this.#siteOf(outer, step);
    const position = { ...outer, site };
    const conditions = arm?.conditions ?? conjunctsOf(this.#conditionOf(position, step));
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
          const value = withSource(site, this.#forEach(inner, step));
          inner.body.results.set(step.id, { value, region: inner.region, after: this.#lastAction });
          return value;
        },
      );
    }
    return this.#resultOf(outer, step.id);
  }

  #conditionOf(position: Position, step: Step): Term {
    if (step.disabled) return literal(false);
    return step.if ? this.#compute(position, step.if) : literal(true);
  }

  #conditional(position: Position, conditions: Term[], conditionText: string, walk: Walk): Term {
    if (conditions.length === 0) return walk(position);
    const region = this.#add(position, 'if');
    region.conditions = conditions.map((condition) => withSource(region.site, condition));
    region.conditionText = conditionText;
    return this.#inside(position, region, walk);
  }

  #forEach(position: Position, step: Step): Term {
    if (!step.forEach) return this.#lock(position, step);
    const { items, as, concurrency } = step.forEach;
    const loop = this.#add(position, 'for_each', {
      for_each: this.#setting(position, items),
      concurrency: constant(concurrency),
    });
    const names = { index: term('index', [refTo(loop)]), [as]: term('item', [refTo(loop)]) };
    return term('each', [
      refTo(loop),
      this.#inside(withNames(position, names), loop, (inner) => this.#lock(inner, step)),
    ]);
  }

  #lock(position: Position, step: Step): Term {
    const walk: Walk = (inner) => this.#fallback(inner, step);
    return step.lock
      ? this.#within(position, 'lock', { lock: this.#setting(position, step.lock) }, walk)
      : walk(position);
  }

  #fallback(position: Position, step: Step): Term {
    const rounds: Record<string, Term> = {};
    const walk: Walk = (inner) => this.#repeat(inner, step, rounds);
    if (!step.fallback) return walk(position);
    const { step: fallback, errors } = step.fallback;
    const own = { ...position, site: this.#siteOf(position, fallback) };
    const region = this.#add(own, 'try', { 'fallback.errors': constant(setText(errors)) });
    region.codes = errors;
    const value = this.#inside(position, region, walk);
    const handler = this.#add(own, 'fallback', { of: refTo(region) });
    const names = { ...rounds, error: term('error', [refTo(region)]) };
    const other = this.#inside(withNames(position, names), handler, (inner) =>
      this.#expect({ ...inner, site: own.site }, step, this.#step(inner, fallback)),
    );
    return term('first', [presentIf([refTo(region)], value), other]);
  }

  #repeat(position: Position, step: Step, rounds: Record<string, Term>): Term {
    if (!step.repeat) return this.#retry(position, step);
    const { max, until, from } = step.repeat;
    const loop = this.#add(position, 'repeat', { 'repeat.max': constant(max) });
    rounds.previous = term('previous', [refTo(loop), this.#compute(position, from)]);
    return this.#inside(withNames(position, { ...rounds, index: term('index', [refTo(loop)]) }), loop, (inner) => {
      const value = withSource(position.site as FlowSite, this.#retry(inner, step));
      rounds.previous?.args.push(value);
      inner.body.results.set(step.id, { value, region: inner.region });
      if (until) loop.settings.set('repeat.until', this.#setting(inner, until) as NodeSetting);
      if (until) this.#add(inner, 'until');
      return term('last', [refTo(loop), value]);
    });
  }

  #retry(position: Position, step: Step): Term {
    if (!step.retry) return this.#undoAndTimeout(position, step);
    const { attempts, errors } = step.retry;
    const region = this.#add(position, 'retry', {
      'retry.attempts': constant(attempts),
      'retry.errors': constant(setText(errors)),
    });
    region.codes = errors;
    const error = term('error', [refTo(region), position.names.error ?? ABSENT]);
    return this.#inside(withNames(position, { error }), region, (inner) => this.#undoAndTimeout(inner, step));
  }

  #undoAndTimeout(position: Position, step: Step): Term {
    const { undo, timeout } = step;
    const act: Walk = (inner) => this.#action(inner, step);
    const walk: Walk = (inner) => {
      const value =
        timeout === undefined ? act(inner) : this.#within(inner, 'timeout', { timeout: literal(timeout) }, act);
      return this.#expect(inner, step, value);
    };
    if (!undo) return walk(position);
    const own = { ...position, site: this.#siteOf(position, undo) };
    const region = this.#add(own, 'undoable');
    const value = this.#inside(position, region, walk);
    position.body.results.set(step.id, {
      value: withSource(position.site as FlowSite, value),
      region: position.region,
    });
    this.#inside(position, this.#add(own, 'undo', { of: refTo(region) }), (inner) => this.#step(inner, undo));
    return value;
  }

  #expect(position: Position, { expect }: Step, value: Term): Term {
    if (expect === undefined) return value;
    this.#schema(position, expect, value);
    return withSchemaDefaults(value, expect, position.site as FlowSite);
  }

  #schema(position: Position, schema: Schema | undefined, value: Term): void {
    this.#add(position, 'schema', { schema: schemaTerm(schema), value });
  }

  #action(position: Position, step: Step): Term {
    const { action } = step;
    // The message is computed for every kind of step, because a `reveal` in it shows data to people.
    const message = this.#setting(position, step.message);
    switch (action.kind) {
      case 'value':
        return this.#compute(position, action.value);
      case 'call':
        return this.#call(position, step, action);
      case 'agent':
        return this.#agent(position, step, action);
      case 'steps':
        if (step.id === SKILL_STEPS_ID) return this.#returnScope(position, action);
        if (step.id === SKILL_ENSURES_ID)
          return this.#block(withNames(position, { result: this.#resultOf(position, SKILL_STEPS_ID) }), action);
        return this.#block(position, action, step.id === SKILL_ATTEMPT_ID);
      case 'parallel':
        return this.#parallel(position, action.steps);
      case 'switch':
        return this.#switch(position, action.steps);
      case 'split':
        return this.#split(position, step, action);
      case 'states':
        return this.#states(position, action);
      case 'approval': {
        const node = this.#add(position, 'approval', {
          message: this.#setting(position, action.message) ?? message,
          form: action.form === undefined ? undefined : literal(canonicalJson(action.form)),
        });
        node.capabilities = { guard: 'approval' };
        return refTo(node);
      }
      case 'check':
        // Each operand of `&&` gets its own node, so that adding an operand counts as adding a check.
        for (const value of conjunctsOf(this.#compute(position, action.condition))) {
          const condition = { value, written: action.condition };
          const node = this.#add(position, 'check', { condition, code: constant(action.code ?? 'check'), message });
          node.codes = [action.code ?? 'check'];
          node.capabilities = { guard: 'check' };
        }
        return literal(null);
      case 'wait': {
        const settings = action.events.flatMap(({ event, key, schema }, at) => {
          const label = at === 0 ? 'wait' : `wait[${at}]`;
          return [
            [`${label}.event`, constant(event)],
            [`${label}.key`, this.#setting(position, key)],
            [`${label}.schema`, schemaTerm(schema)],
          ];
        });
        return refTo(this.#add(position, 'wait', Object.fromEntries(settings)));
      }
      case 'sleep':
        this.#add(position, 'sleep', { sleep: literal(action.duration) });
        return literal(null);
      case 'return': {
        const value = withSource(position.site as FlowSite, this.#compute(position, action.value));
        position.body.returns.push(presentIf([refTo(this.#add(position, 'return'))], value));
        return ABSENT;
      }
    }
  }

  #call(position: Position, step: Step, action: ActionOf<'call'>): Term {
    const callee = this.version.find(action.target);
    const args = withSource(
      position.site as FlowSite,
      action.with ? this.#compute(position, action.with) : objectTerm([]),
    );
    if (callee && callee.kind !== 'tool' && this.#shouldInline(position, callee)) {
      const walk: Walk = (inner) => this.routine(callee, args, inner);
      // A policy that reads `caller.workflow` can tell workflows apart, so the workflow's name is then kept.
      const isNamed = callee.kind === 'workflow' && this.#policiesRead('workflow');
      return isNamed
        ? this.#within(position, 'routine', { workflow: literal(this.version.keyOf(callee)) }, walk)
        : walk(position);
    }
    const node = this.#addCall(position, action, args, (name, value) => {
      const versions = callee ? [callee, this.version.counterpartOf(callee) ?? callee] : [];
      return versions.every(({ input }) => isSameTerm(fieldDefault(input, name), value));
    });
    const part = cardPartOf(step, this.version.side.origins);
    const isInJudge = (at?: FlowNode): boolean => at !== undefined && (at.kind === 'judge' || isInJudge(at.parent));
    if (part === 'requires' || part === 'ensures' || isInJudge(position.region)) node.capabilities.guard ??= 'check';
    return refTo(node);
  }

  #addCall(
    position: Position,
    action: ActionOf<'call'>,
    args: Term,
    isDefault?: (name: string, value: Term) => boolean,
  ): FlowNode {
    const { op, fields } = stripSources(args);
    const written = new Map(
      action.with?.t === 'object' ? action.with.entries.map(({ key, value }) => [key, value]) : [],
    );
    const namedArgs = [...(fields?.keys() ?? [])]
      .map((name) => ({ name, value: fieldTerm(args, name), written: written.get(name) }))
      .filter(({ name, value }) => !isDefault?.(name, value))
      .map(({ name, ...setting }) => [`with.${name}`, setting]);
    const settings = op.startsWith('object ')
      ? Object.fromEntries(namedArgs)
      : { with: { value: args, written: action.with } };
    const node = this.#add(position, 'call', settings);
    node.key = this.version.keyOf(action.target);
    node.callee = this.version.find(action.target);
    node.args = args;
    node.capabilities = { ...(node.callee && this.version.capabilitiesOf(node.callee)) };
    return node;
  }

  #shouldInline({ body, site }: Position, callee: Routine): boolean {
    if (!this.options.inlines?.(callee) || body.depth >= MAX_INLINING_DEPTH) return false;
    if (this.#inlinedSteps > MAX_INLINED_STEPS) return false;
    // A catalog that is not valid may have a cycle of calls.
    for (let at = site; at; at = at.parent) if (at.definition === callee) return false;
    this.#inlinedSteps += allSteps(callee).length;
    return true;
  }

  #policiesRead(field: 'workflow' | 'agent', name = ''): boolean {
    return this.version.callerNames(field).some((text) => name === '' || name.includes(text));
  }

  #agent(outer: Position, step: Step, action: AgentAction): Term {
    const site = outer.site as FlowSite;
    const input =
      action.with && withSchemaDefaults(withSource(site, this.#compute(outer, action.with)), action.input, site);
    const position = input ? withNames(outer, { input }) : outer;
    if (input && limitsValues(action.input)) this.#schema(outer, action.input, input);
    const { definition } = position.body;
    const isOwnFile = definition.kind === 'agent';
    const outputSource: FlowSource = isOwnFile ? { kind: 'part', definition, part: 'output' } : site;
    const rules = action.constraints?.map((one) => this.#compute(position, one));
    const node = this.#add(position, 'agent', {
      model: {
        value: literal(this.version.settingKey('models', action.model)),
        written: action.model,
      },
      options: literal(action.options ?? {}),
      instructions: this.#setting(position, action.instructions),
      constraints: rules && { value: term('list', rules), written: { t: 'list', items: action.constraints ?? [] } },
      prompt: this.#setting(position, action.prompt) ?? term('JSON', [position.names.input ?? ABSENT]),
      output: action.output === undefined ? undefined : withSource(outputSource, literal(canonicalJson(action.output))),
      max_turns: constant(action.maxTurns),
      max_tokens: constant(action.maxTokens),
      max_context: constant(action.maxContext),
      max_repairs: constant(action.maxRepairs),
      'judge.max': constant(action.judgeMax),
      // A policy identifies an inline agent by the id of its step.
      id: !isOwnFile && this.#policiesRead('agent', step.id) ? constant(step.id) : undefined,
    });
    this.#inside(position, node, (inner) => {
      for (const offer of callableStepsOf(action)) {
        const at = { ...inner, site: this.#siteOf(inner, offer) };
        const args = withSource(at.site, offer.action.with ? this.#compute(at, offer.action.with) : objectTerm([]));
        const { callee, settings } = this.#addCall(at, offer.action, args);
        if (!callee) continue;
        const parameters = canonicalJson(functionParametersOf(callee.input, fixedArgumentNames(offer)).schema);
        for (const [part, text] of Object.entries({ description: describeForModel(callee), input: parameters })) {
          settings.set(part, { value: withSource({ kind: 'part', definition: callee, part }, literal(text)) });
        }
      }
      const judge = judgeOf(action);
      if (!judge) return ABSENT;
      const at = withNames(inner, { result: refTo(node) });
      return this.#inside(at, this.#add({ ...at, site: this.#siteOf(at, judge) }, 'judge'), (one) =>
        this.#step(one, judge),
      );
    });
    node.capabilities = {
      ...mergeCapabilities(actionsIn(node, this.nodes).map(({ capabilities }) => capabilities)),
      guard: undefined,
      callsModel: true,
    };
    return refTo(node);
  }

  #switch(position: Position, arms: Step[]): Term {
    const results: Term[] = [];
    const regions: FlowNode[] = [];
    let rest = position;
    for (const [index, arm] of arms.entries()) {
      const site = this.#siteOf(position, arm);
      const condition = this.#conditionOf({ ...rest, site }, arm);
      this.#step(rest, arm, {
        conditions: conjunctsOf(condition),
        conditionText: `runs only if \`${exprText(arm.if)}\``,
      });
      results.push(this.#resultOf(position, arm.id));
      if (index === arms.length - 1 || stripSources(condition).value === false) continue;
      const region = this.#add({ ...rest, site }, 'if');
      region.conditions = [withSource(site, not(condition))];
      region.conditionText = `gives way to an earlier arm if \`${exprText(arm.if)}\``;
      regions.push(region);
      rest = { ...position, region };
    }
    for (const region of regions) region.end = this.nodes.length;
    return term('first', results);
  }

  #split(position: Position, step: Step, { steps, by }: ActionOf<'split'>): Term {
    const pinned = this.options.pins?.get(step);
    if (pinned) return this.#step(position, pinned);
    const shares = steps.map((arm) => (arm.disabled ? 0 : (arm.weight ?? 0)));
    const total = shares.reduce((sum, share) => sum + share, 0);
    // The step's id is hashed together with `by`, so a new id sends the same people to other arms.
    const subject = by ? [literal(step.id), this.#compute(position, by)] : [];
    const draw = refTo(this.#add(position, 'split', { by: term('list', subject) }));

    let below = 0;
    const results = steps.map((arm, at) => {
      const share = shares[at] as number;
      const range = withSource(position.site as FlowSite, literal([below / total, (below + share) / total]));
      below += share;
      const condition =
        share === 0 || share === total ? inheritSources(literal(share > 0), range) : term('drawn', [draw, range]);
      const own = conjunctsOf(this.#conditionOf({ ...position, site: this.#siteOf(position, arm) }, arm));
      const conditionText = `runs only in an arm that ${Number(((100 * share) / total).toFixed(2))}% of runs take`;
      return this.#step(position, arm, { conditions: [...conjunctsOf(condition), ...own], conditionText });
    });
    return term('first', results);
  }

  #parallel(position: Position, steps: Step[]): Term {
    const region = this.#add(position, 'parallel');
    /**
     * For each step, the branches that a later step must wait for: its own branch or, if that has no actions, the
     * branches that it waits for.
     */
    const ends = new Map<string, FlowNode[]>();
    const branches = new Map<FlowNode, FlowNode[]>();
    this.#inside(position, region, (inner) => {
      for (const step of sortByAfter(steps)) {
        const branch = this.#add({ ...inner, site: this.#siteOf(inner, step) }, 'branch');
        const awaited = [...new Set((step.after ?? []).flatMap((id) => ends.get(id) ?? []))];
        branch.conditions = awaited.map(refTo);
        this.#inside(inner, branch, (one) => this.#step(one, step));
        branch.isRedundant = actionsIn(branch, this.nodes).length === 0;
        if (!branch.isRedundant) branches.set(branch, awaited);
        ends.set(step.id, branch.isRedundant ? awaited : [branch]);
      }
      return ABSENT;
    });
    const order = [...branches.keys()];
    const isSequential = order.slice(1).every((branch, at) => branches.get(branch)?.includes(order[at] as FlowNode));
    const actions = actionsIn(region, this.nodes);
    if (isSequential || actions.every(isPassive)) for (const one of [region, ...order]) one.isRedundant = true;
    // The error still shows which of several failures came first.
    if (!isSequential && region.isRedundant)
      for (const one of actions) one.settings.set('parallel', { value: withSource(region.site, literal(true)) });
    return objectTerm(steps.map(({ id }) => [id, this.#resultOf(position, id)]));
  }

  #states(position: Position, { steps, max }: ActionOf<'states'>): Term {
    const machine = this.#add(position, 'states', { max: constant(max) });
    const inside = { ...position, region: machine };
    const states = new Map(
      steps.map((step) => [step.id, createNode({ ...inside, site: this.#siteOf(position, step) }, 'state')]),
    );
    const refs = new Map([...states].map(([id, state]) => [id, refTo(state)]));
    // A state may read a result that a later state produced in an earlier visit, so each result starts as an empty term
    // that is filled in afterwards.
    const latest = steps.map(
      (step) => new Map(flattenSteps([step]).map(({ id }) => [id, term('latest', [refs.get(step.id) as Term])])),
    );
    const bind = (slots: Map<string, Term> | undefined): void => {
      for (const [id, value] of slots ?? []) position.body.results.set(id, { value, region: position.region });
    };
    latest.forEach(bind);
    const results = steps.map(({ id }, at) => latest[at]?.get(id) as Term);
    const previous = objectTerm([
      [
        'id',
        {
          ...term(
            'state id',
            [...refs].flatMap(([id, ref]) => [ref, literal(id)]),
          ),
          fields: refs,
        },
      ],
      ['result', term('state result', results)],
    ]);
    const visits = objectTerm([...refs].map(([id, ref]) => [id, term('visits', [ref])]));
    for (const [at, step] of steps.entries()) {
      const state = this.#push(states.get(step.id) as FlowNode);
      this.#inside(withNames(inside, { previous, visits }), state, (inner) => {
        this.#step(inner, step);
        for (const [id, slot] of latest[at] ?? []) slot.args.push(this.#resultOf(inner, id));
        const here = { ...inner, site: state.site };
        const next = step.next?.flatMap((one) => [this.#compute(here, one.if), refs.get(one.to) ?? ABSENT]);
        state.settings.set('next', { value: withSource(state.site, next ? term('list', next) : ABSENT) });
        return ABSENT;
      });
      bind(latest[at]);
    }
    machine.end = this.nodes.length;
    machine.settings.set('start', { value: refs.get(steps[0]?.id ?? '') ?? ABSENT });
    return term(
      'state result',
      results.filter((_, at) => !steps[at]?.next),
    );
  }

  #compute(position: Position, expr: Expr | undefined): Term {
    return exprToTerm(expr, {
      names: position.names,
      step: (id) => this.#resultOf(position, id),
      onReveal: (value, written) => {
        const site = position.site ?? this.#siteOf(position, RESULT_STEP);
        const node = this.#add({ ...position, site }, 'reveal', { reveal: { value, written } });
        node.isReportedInCallee =
          position.body.depth > 0 && this.version.counterpartOf(position.body.definition) !== undefined;
      },
    });
  }

  #setting(position: Position, written: Expr | undefined): NodeSetting | undefined {
    return written && { value: this.#compute(position, written), written };
  }

  /**
   * Returns a step's result. Read from outside the region that produced it, the result also depends on whether the step
   * ran.
   */
  #resultOf({ body, region: here }: Position, id: string): Term {
    const { value = ABSENT, region, after } = body.results.get(id) ?? {};
    if (!region || region === here) return value;
    const outer = reachable(here ? [here] : [], ({ parent }) => parent && [parent]);
    const known = [...outer].flatMap(({ kind, conditions }) => (kind === 'if' ? conditions : []));
    const unknown: Term[] = [];
    for (let at: FlowNode | undefined = region; at && !outer.has(at); at = at.parent) {
      if (at.kind === 'if')
        unknown.unshift(...at.conditions.filter((one) => !known.some((other) => isSameTerm(one, other))));
      if (at.kind === 'fallback') unknown.unshift(refTo(at));
      if (CONTINUES_AFTER_FAILURE.has(at.kind))
        unknown.unshift(term('reached', [refTo(at), after && after.index > at.index ? refTo(after) : ABSENT]));
    }
    return presentIf(unknown, value);
  }

  #siteOf({ body, site }: Position, step: Step): FlowSite {
    return { kind: 'step', definition: body.definition, step, parent: site, isBase: this.version.isBase };
  }

  #add(position: Position, kind: FlowNode['kind'], settings: Settings = {}): FlowNode {
    const node = createNode(position, kind);
    for (const [label, one] of Object.entries(settings))
      if (one) node.settings.set(label, 'op' in one ? { value: one } : one);
    return this.#push(node);
  }

  #push(node: FlowNode): FlowNode {
    node.end = this.nodes.push(node);
    node.index = node.end - 1;
    if (isAction(node) && node.kind !== 'reveal') this.#lastAction = node;
    return node;
  }

  #inside(position: Position, region: FlowNode, walk: Walk): Term {
    const value = walk({ ...position, region });
    region.end = this.nodes.length;
    return value;
  }

  #within(position: Position, kind: FlowNode['kind'], settings: Settings, walk: Walk): Term {
    return this.#inside(position, this.#add(position, kind, settings), walk);
  }
}

/** The placeholder step for a `reveal` in a routine's `result`. */
const RESULT_STEP: Step = { id: 'result', action: { kind: 'steps', steps: [] } };

function createNode({ site, region }: Position, kind: FlowNode['kind']): FlowNode {
  return {
    kind,
    key: '',
    site: site as FlowSite,
    parent: region,
    index: 0,
    end: 0,
    settings: new Map(),
    conditions: [],
    capabilities: {},
  };
}

function withNames(position: Position, names: Record<string, Term>): Position {
  return { ...position, names: { ...position.names, ...names } };
}

/** Returns a setting whose value is a constant. */
function constant(value: string | number | undefined): NodeSetting | undefined {
  return value === undefined ? undefined : { value: literal(value), written: String(value) };
}

function schemaTerm(schema: Schema | undefined): Term {
  return literal(schema === undefined ? undefined : schemaFingerprint(schema, schema));
}

/** Sorts the branches of a `parallel` so that each comes after those that it waits for. */
function sortByAfter(steps: Step[]): Step[] {
  const waiting = new Map(steps.map((step) => [step, new Set(step.after)]));
  const followers = new Map<string, Step[]>();
  for (const step of steps) for (const id of step.after ?? []) addToGroup(followers, id, step);
  const ready = steps.filter(({ after }) => !after?.length);
  const ordered = reachable(ready, ({ id }) =>
    followers.get(id)?.filter((step) => waiting.get(step)?.delete(id) && waiting.get(step)?.size === 0),
  );
  // In an invalid catalog, steps may wait for each other. Those come last.
  return [...new Set([...ordered, ...steps])];
}
