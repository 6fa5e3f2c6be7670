// Walks a routine as the interpreter would, with terms for values, and writes down what it does.

import { functionParametersOf } from '../../../engine/agent/parameters.ts';
import { describeForModel } from '../../../engine/agent/toolset.ts';
import type { Expr } from '../../../expr/tree.ts';
import { canonical } from '../../../expr/value.ts';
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
  /** Whether the steps of a callee take the place of the call. */
  inlines?(callee: Routine): boolean;
  /** The arm that a `split` is taken to choose. */
  pins?: Map<Step, Step>;
}

/** Shared callees can multiply without end, so beyond these a call stays a call. */
const [MOST_INLINED_STEPS, DEEPEST_INLINING] = [20_000, 40];

/** A failure inside one of these may leave a step that comes later without a result. */
const OUTLIVES_FAILURE = new Set<FlowNode['kind']>(['try', 'finalized', 'revertible']);

/** One point of the walk. */
interface Place {
  body: Body;
  names: Record<string, Term>;
  region?: FlowNode;
  site?: FlowSite;
}

/** One use of a routine. */
interface Body {
  definition: Routine;
  depth: number;
  results: Map<string, Result>;
  returns: Term[];
}

interface Result {
  value: Term;
  /** Where it was made, and the last action before that. */
  region?: FlowNode;
  after?: FlowNode;
}

type Settings = Record<string, NodeSetting | Term | undefined>;
type Work = (place: Place) => Term;

export function buildFlow(routine: Routine, version: CatalogVersion, options: FlowOptions = {}): Flow {
  const builder = new Builder(version, options);
  const result = builder.routine(routine, term('input'));
  return { nodes: builder.nodes, result, off: builder.off };
}

class Builder {
  readonly nodes: FlowNode[] = [];
  readonly off = new Map<Step, Term>();
  #lastAction: FlowNode | undefined;
  #inlinedSteps = 0;

  constructor(
    private readonly version: CatalogVersion,
    private readonly options: FlowOptions,
  ) {}

  routine(definition: Routine, given: Term, caller?: Place): Term {
    const part = (name: string): FlowSource => ({ kind: 'part', definition, part: name });
    const body: Body = { definition, depth: caller ? caller.body.depth + 1 : 0, results: new Map(), returns: [] };
    const names = { vars: this.version.vars, input: withSchemaDefaults(given, definition.input, part('input')) };
    const place: Place = { ...caller, body, names };
    if (caller && limitsValues(definition.input)) this.#schema(place, definition.input, given);
    const result = withSource(part('result'), this.#returning(place, definition.body));
    if (caller && limitsValues(definition.output)) this.#schema(place, definition.output, result);
    return withSchemaDefaults(result, definition.output, part('output'));
  }

  /** A block that a `return` inside it ends. */
  #returning(place: Place, block: Block): Term {
    const returns: Term[] = [];
    const inside = { ...place, body: { ...place.body, returns } };
    const work: Work = (inner) => this.#block(inner, block);
    const isNested = place.site && flattenSteps(block.steps).some(({ action }) => action.kind === 'return');
    const last = isNested ? this.#within(inside, 'routine', {}, work) : work(inside);
    return returns.length > 0 ? term('first', [...returns, last]) : last;
  }

  #block(place: Place, { steps, result, finally: cleanup }: Block, isRollback = false): Term {
    const work: Work = (inner) => {
      const last = this.#sequence(inner, steps);
      return result ? this.#compute(inner, result) : last;
    };
    const [first] = cleanup ?? [];
    if (!cleanup || !first) return work(place);
    const site = this.#siteOf(place, first);
    const region = this.#add({ ...place, site }, isRollback ? 'revertible' : 'finalized');
    const value = this.#inside(place, region, work);
    const handler = this.#add({ ...place, site }, isRollback ? 'rollback' : 'finally', { of: refTo(region) });
    const after = isRollback ? named(place, { error: term('error', [refTo(region)]) }) : place;
    this.#inside(after, handler, (inner) => this.#sequence(inner, cleanup));
    return value;
  }

  #sequence(place: Place, steps: Step[]): Term {
    return steps.reduce((_last, step) => this.#step(place, step), ABSENT);
  }

  /** Gives the step's result as the steps after it see it. */
  #step(around: Place, step: Step, arm?: { conditions: Term[]; wording: string }): Term {
    const site = this.#siteOf(around, step);
    const place = { ...around, site };
    const conditions = arm?.conditions ?? conjunctsOf(this.#conditionOf(place, step));
    const never = conditions.find((condition) => stripSources(condition).value === false);
    if (never) {
      this.off.set(step, withSource(site, never));
      place.body.results.set(step.id, { value: withSource(site, inheritSources(ABSENT, never)) });
    } else {
      this.#provided(place, conditions, arm?.wording ?? `runs only if \`${exprText(step.if)}\``, (inner) => {
        const value = withSource(site, this.#items(inner, step));
        inner.body.results.set(step.id, { value, region: inner.region, after: this.#lastAction });
        return value;
      });
    }
    return this.#read(around, step.id);
  }

  #conditionOf(place: Place, step: Step): Term {
    if (step.disabled) return literal(false);
    return step.if ? this.#compute(place, step.if) : literal(true);
  }

  #provided(place: Place, conditions: Term[], wording: string, work: Work): Term {
    if (conditions.length === 0) return work(place);
    const region = this.#add(place, 'if');
    region.conditions = conditions.map((condition) => withSource(region.site, condition));
    region.wording = wording;
    return this.#inside(place, region, work);
  }

  #items(place: Place, step: Step): Term {
    if (!step.forEach) return this.#locked(place, step);
    const { items, as, concurrency } = step.forEach;
    const loop = this.#add(place, 'for_each', {
      for_each: this.#setting(place, items),
      concurrency: fixed(concurrency),
    });
    const names = { index: term('index', [refTo(loop)]), [as]: term('item', [refTo(loop)]) };
    return term('each', [refTo(loop), this.#inside(named(place, names), loop, (inner) => this.#locked(inner, step))]);
  }

  #locked(place: Place, step: Step): Term {
    const work: Work = (inner) => this.#recovered(inner, step);
    return step.lock ? this.#within(place, 'lock', { lock: this.#setting(place, step.lock) }, work) : work(place);
  }

  #recovered(place: Place, step: Step): Term {
    const rounds: Record<string, Term> = {};
    const work: Work = (inner) => this.#rounds(inner, step, rounds);
    if (!step.fallback) return work(place);
    const { step: fallback, errors } = step.fallback;
    const own = { ...place, site: this.#siteOf(place, fallback) };
    const region = this.#add(own, 'try', { 'fallback.errors': fixed(setText(errors)) });
    region.codes = errors;
    const value = this.#inside(place, region, work);
    const handler = this.#add(own, 'fallback', { of: refTo(region) });
    const names = { ...rounds, error: term('error', [refTo(region)]) };
    const other = this.#inside(named(place, names), handler, (inner) =>
      this.#expected({ ...inner, site: own.site }, step, this.#step(inner, fallback)),
    );
    return term('first', [presentIf([refTo(region)], value), other]);
  }

  #rounds(place: Place, step: Step, rounds: Record<string, Term>): Term {
    if (!step.repeat) return this.#attempts(place, step);
    const { max, until, from } = step.repeat;
    const loop = this.#add(place, 'repeat', { 'repeat.max': fixed(max) });
    rounds.previous = term('previous', [refTo(loop), this.#compute(place, from)]);
    return this.#inside(named(place, { ...rounds, index: term('index', [refTo(loop)]) }), loop, (inner) => {
      const value = withSource(place.site as FlowSite, this.#attempts(inner, step));
      rounds.previous?.args.push(value);
      inner.body.results.set(step.id, { value, region: inner.region });
      if (until) loop.settings.set('repeat.until', this.#setting(inner, until) as NodeSetting);
      if (until) this.#add(inner, 'until');
      return term('last', [refTo(loop), value]);
    });
  }

  #attempts(place: Place, step: Step): Term {
    if (!step.retry) return this.#undoable(place, step);
    const { attempts, errors } = step.retry;
    const region = this.#add(place, 'retry', {
      'retry.attempts': fixed(attempts),
      'retry.errors': fixed(setText(errors)),
    });
    region.codes = errors;
    const error = term('error', [refTo(region), place.names.error ?? ABSENT]);
    return this.#inside(named(place, { error }), region, (inner) => this.#undoable(inner, step));
  }

  #undoable(place: Place, step: Step): Term {
    const { undo, timeout } = step;
    const act: Work = (inner) => this.#action(inner, step);
    const work: Work = (inner) => {
      const value =
        timeout === undefined ? act(inner) : this.#within(inner, 'timeout', { timeout: literal(timeout) }, act);
      return this.#expected(inner, step, value);
    };
    if (!undo) return work(place);
    const own = { ...place, site: this.#siteOf(place, undo) };
    const region = this.#add(own, 'undoable');
    const value = this.#inside(place, region, work);
    place.body.results.set(step.id, { value: withSource(place.site as FlowSite, value), region: place.region });
    this.#inside(place, this.#add(own, 'undo', { of: refTo(region) }), (inner) => this.#step(inner, undo));
    return value;
  }

  #expected(place: Place, { expect }: Step, value: Term): Term {
    if (expect === undefined) return value;
    this.#schema(place, expect, value);
    return withSchemaDefaults(value, expect, place.site as FlowSite);
  }

  #schema(place: Place, schema: Schema | undefined, value: Term): void {
    this.#add(place, 'schema', { schema: meaning(schema), value });
  }

  #action(place: Place, step: Step): Term {
    const { action } = step;
    // Computed for every step, since a `reveal` in it shows data to people.
    const message = this.#setting(place, step.message);
    switch (action.kind) {
      case 'value':
        return this.#compute(place, action.value);
      case 'call':
        return this.#call(place, step, action);
      case 'agent':
        return this.#agent(place, step, action);
      case 'steps':
        if (step.id === SKILL_STEPS_ID) return this.#returning(place, action);
        if (step.id === SKILL_ENSURES_ID)
          return this.#block(named(place, { result: this.#read(place, SKILL_STEPS_ID) }), action);
        return this.#block(place, action, step.id === SKILL_ATTEMPT_ID);
      case 'parallel':
        return this.#parallel(place, action.steps);
      case 'switch':
        return this.#switch(place, action.steps);
      case 'split':
        return this.#split(place, step, action);
      case 'states':
        return this.#states(place, action);
      case 'approval': {
        const node = this.#add(place, 'approval', {
          message: this.#setting(place, action.message) ?? message,
          form: action.form === undefined ? undefined : literal(canonical(action.form)),
        });
        node.powers = { guard: 'approval' };
        return refTo(node);
      }
      case 'check':
        // One node for each part, so that a further `&&` is a further check.
        for (const value of conjunctsOf(this.#compute(place, action.condition))) {
          const condition = { value, written: action.condition };
          const node = this.#add(place, 'check', { condition, code: fixed(action.code ?? 'check'), message });
          node.codes = [action.code ?? 'check'];
          node.powers = { guard: 'check' };
        }
        return literal(null);
      case 'wait': {
        const settings = action.events.flatMap(({ event, key, schema }, at) => {
          const label = at === 0 ? 'wait' : `wait[${at}]`;
          return [
            [`${label}.event`, fixed(event)],
            [`${label}.key`, this.#setting(place, key)],
            [`${label}.schema`, meaning(schema)],
          ];
        });
        return refTo(this.#add(place, 'wait', Object.fromEntries(settings)));
      }
      case 'sleep':
        this.#add(place, 'sleep', { sleep: literal(action.duration) });
        return literal(null);
      case 'return': {
        const value = withSource(place.site as FlowSite, this.#compute(place, action.value));
        place.body.returns.push(presentIf([refTo(this.#add(place, 'return'))], value));
        return ABSENT;
      }
    }
  }

  #call(place: Place, step: Step, action: ActionOf<'call'>): Term {
    const callee = this.version.find(action.target);
    const given = withSource(place.site as FlowSite, action.with ? this.#compute(place, action.with) : objectTerm([]));
    if (callee && callee.kind !== 'tool' && this.#inlines(place, callee)) {
      const work: Work = (inner) => this.routine(callee, given, inner);
      // A policy may tell the calls of one workflow from those of another.
      const isNamed = callee.kind === 'workflow' && this.#policiesRead('workflow');
      return isNamed
        ? this.#within(place, 'routine', { workflow: literal(this.version.keyOf(callee)) }, work)
        : work(place);
    }
    const node = this.#addCall(place, action, given, (name, value) => {
      const versions = callee ? [callee, this.version.counterpartOf(callee) ?? callee] : [];
      return versions.every(({ input }) => isSameTerm(fieldDefault(input, name), value));
    });
    const part = cardPartOf(step, this.version.side.origins);
    const isJudging = (at?: FlowNode): boolean => at !== undefined && (at.kind === 'judge' || isJudging(at.parent));
    if (part === 'requires' || part === 'ensures' || isJudging(place.region)) node.powers.guard ??= 'check';
    return refTo(node);
  }

  #addCall(
    place: Place,
    action: ActionOf<'call'>,
    given: Term,
    isDefault?: (name: string, value: Term) => boolean,
  ): FlowNode {
    const { op, fields } = stripSources(given);
    const written = new Map(
      action.with?.t === 'object' ? action.with.entries.map(({ key, value }) => [key, value]) : [],
    );
    const args = [...(fields?.keys() ?? [])]
      .map((name) => ({ name, value: fieldTerm(given, name), written: written.get(name) }))
      .filter(({ name, value }) => !isDefault?.(name, value))
      .map(({ name, ...setting }) => [`with.${name}`, setting]);
    const settings = op.startsWith('object ')
      ? Object.fromEntries(args)
      : { with: { value: given, written: action.with } };
    const node = this.#add(place, 'call', settings);
    node.key = this.version.keyOf(action.target);
    node.callee = this.version.find(action.target);
    node.given = given;
    node.powers = { ...(node.callee && this.version.powersOf(node.callee)) };
    return node;
  }

  #inlines({ body, site }: Place, callee: Routine): boolean {
    if (!this.options.inlines?.(callee) || body.depth >= DEEPEST_INLINING) return false;
    if (this.#inlinedSteps > MOST_INLINED_STEPS) return false;
    // A catalog that is not valid may have a cycle of calls.
    for (let at = site; at; at = at.parent) if (at.definition === callee) return false;
    this.#inlinedSteps += allSteps(callee).length;
    return true;
  }

  #policiesRead(field: 'workflow' | 'agent', name = ''): boolean {
    return this.version.callerNames(field).some((text) => name === '' || name.includes(text));
  }

  #agent(around: Place, step: Step, action: AgentAction): Term {
    const site = around.site as FlowSite;
    const input =
      action.with && withSchemaDefaults(withSource(site, this.#compute(around, action.with)), action.input, site);
    const place = input ? named(around, { input }) : around;
    if (input && limitsValues(action.input)) this.#schema(around, action.input, input);
    const { definition } = place.body;
    const isOwnFile = definition.kind === 'agent';
    const outputSource: FlowSource = isOwnFile ? { kind: 'part', definition, part: 'output' } : site;
    const rules = action.constraints?.map((one) => this.#compute(place, one));
    const node = this.#add(place, 'agent', {
      model: {
        value: literal(this.version.settingKey('models', action.model)),
        written: action.model,
      },
      options: literal(action.options ?? {}),
      instructions: this.#setting(place, action.instructions),
      constraints: rules && { value: term('list', rules), written: { t: 'list', items: action.constraints ?? [] } },
      prompt: this.#setting(place, action.prompt) ?? term('JSON', [place.names.input ?? ABSENT]),
      output: action.output === undefined ? undefined : withSource(outputSource, literal(canonical(action.output))),
      max_turns: fixed(action.maxTurns),
      max_tokens: fixed(action.maxTokens),
      max_context: fixed(action.maxContext),
      max_repairs: fixed(action.maxRepairs),
      'judge.max': fixed(action.judgeMax),
      // A policy knows an agent that is written in place by the id of its step.
      id: !isOwnFile && this.#policiesRead('agent', step.id) ? fixed(step.id) : undefined,
    });
    this.#inside(place, node, (inner) => {
      for (const offer of callableStepsOf(action)) {
        const at = { ...inner, site: this.#siteOf(inner, offer) };
        const given = withSource(at.site, offer.action.with ? this.#compute(at, offer.action.with) : objectTerm([]));
        const { callee, settings } = this.#addCall(at, offer.action, given);
        if (!callee) continue;
        const parameters = canonical(functionParametersOf(callee.input, fixedArgumentNames(offer)).schema);
        for (const [part, told] of Object.entries({ description: describeForModel(callee), input: parameters })) {
          settings.set(part, { value: withSource({ kind: 'part', definition: callee, part }, literal(told)) });
        }
      }
      const judge = judgeOf(action);
      if (!judge) return ABSENT;
      const at = named(inner, { result: refTo(node) });
      return this.#inside(at, this.#add({ ...at, site: this.#siteOf(at, judge) }, 'judge'), (one) =>
        this.#step(one, judge),
      );
    });
    node.powers = {
      ...mergeCapabilities(actionsIn(node, this.nodes).map(({ powers }) => powers)),
      guard: undefined,
      asksModel: true,
    };
    return refTo(node);
  }

  #switch(place: Place, arms: Step[]): Term {
    const results: Term[] = [];
    const regions: FlowNode[] = [];
    let rest = place;
    for (const [index, arm] of arms.entries()) {
      const site = this.#siteOf(place, arm);
      const condition = this.#conditionOf({ ...rest, site }, arm);
      this.#step(rest, arm, { conditions: conjunctsOf(condition), wording: `runs only if \`${exprText(arm.if)}\`` });
      results.push(this.#read(place, arm.id));
      if (index === arms.length - 1 || stripSources(condition).value === false) continue;
      const region = this.#add({ ...rest, site }, 'if');
      region.conditions = [withSource(site, not(condition))];
      region.wording = `gives way to an earlier arm if \`${exprText(arm.if)}\``;
      regions.push(region);
      rest = { ...place, region };
    }
    for (const region of regions) region.end = this.nodes.length;
    return term('first', results);
  }

  #split(place: Place, step: Step, { steps, by }: ActionOf<'split'>): Term {
    const pinned = this.options.pins?.get(step);
    if (pinned) return this.#step(place, pinned);
    const shares = steps.map((arm) => (arm.disabled ? 0 : (arm.weight ?? 0)));
    const total = shares.reduce((sum, share) => sum + share, 0);
    // The step's id is part of the draw. With `by`, another id gives the same people other arms.
    const subject = by ? [literal(step.id), this.#compute(place, by)] : [];
    const draw = refTo(this.#add(place, 'split', { by: term('list', subject) }));

    let below = 0;
    const results = steps.map((arm, at) => {
      const share = shares[at] as number;
      const range = withSource(place.site as FlowSite, literal([below / total, (below + share) / total]));
      below += share;
      const condition =
        share === 0 || share === total ? inheritSources(literal(share > 0), range) : term('drawn', [draw, range]);
      const own = conjunctsOf(this.#conditionOf({ ...place, site: this.#siteOf(place, arm) }, arm));
      const wording = `runs only in an arm that ${Number(((100 * share) / total).toFixed(2))}% of runs take`;
      return this.#step(place, arm, { conditions: [...conjunctsOf(condition), ...own], wording });
    });
    return term('first', results);
  }

  #parallel(place: Place, steps: Step[]): Term {
    const region = this.#add(place, 'parallel');
    /** The lanes with actions that a step is, or else waits for. */
    const ends = new Map<string, FlowNode[]>();
    const lanes = new Map<FlowNode, FlowNode[]>();
    this.#inside(place, region, (inner) => {
      for (const step of inOrderOfWaiting(steps)) {
        const lane = this.#add({ ...inner, site: this.#siteOf(inner, step) }, 'lane');
        const awaited = [...new Set((step.after ?? []).flatMap((id) => ends.get(id) ?? []))];
        lane.conditions = awaited.map(refTo);
        this.#inside(inner, lane, (one) => this.#step(one, step));
        lane.isVoid = actionsIn(lane, this.nodes).length === 0;
        if (!lane.isVoid) lanes.set(lane, awaited);
        ends.set(step.id, lane.isVoid ? awaited : [lane]);
      }
      return ABSENT;
    });
    const order = [...lanes.keys()];
    const isInTurn = order.slice(1).every((lane, at) => lanes.get(lane)?.includes(order[at] as FlowNode));
    const actions = actionsIn(region, this.nodes);
    if (isInTurn || actions.every(isPassive)) for (const one of [region, ...order]) one.isVoid = true;
    // Which of several failures comes first still shows in the error.
    if (!isInTurn && region.isVoid)
      for (const one of actions) one.settings.set('parallel', { value: withSource(region.site, literal(true)) });
    return objectTerm(steps.map(({ id }) => [id, this.#read(place, id)]));
  }

  #states(place: Place, { steps, max }: ActionOf<'states'>): Term {
    const machine = this.#add(place, 'states', { max: fixed(max) });
    const inside = { ...place, region: machine };
    const states = new Map(
      steps.map((step) => [step.id, nodeAt({ ...inside, site: this.#siteOf(place, step) }, 'state')]),
    );
    const refs = new Map([...states].map(([id, state]) => [id, refTo(state)]));
    // A state may read what a later one gave in an earlier visit, so each result is a term that is completed afterwards.
    const latest = steps.map(
      (step) => new Map(flattenSteps([step]).map(({ id }) => [id, term('latest', [refs.get(step.id) as Term])])),
    );
    const bind = (slots: Map<string, Term> | undefined): void => {
      for (const [id, value] of slots ?? []) place.body.results.set(id, { value, region: place.region });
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
      this.#inside(named(inside, { previous, visits }), state, (inner) => {
        this.#step(inner, step);
        for (const [id, slot] of latest[at] ?? []) slot.args.push(this.#read(inner, id));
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

  #compute(place: Place, expr: Expr | undefined): Term {
    return exprToTerm(expr, {
      names: place.names,
      step: (id) => this.#read(place, id),
      onReveal: (value, written) => {
        const site = place.site ?? this.#siteOf(place, RESULT);
        const node = this.#add({ ...place, site }, 'reveal', { reveal: { value, written } });
        node.isKnown = place.body.depth > 0 && this.version.counterpartOf(place.body.definition) !== undefined;
      },
    });
  }

  #setting(place: Place, written: Expr | undefined): NodeSetting | undefined {
    return written && { value: this.#compute(place, written), written };
  }

  /** A result that is read from outside the region that made it also depends on whether it was made. */
  #read({ body, region: here }: Place, id: string): Term {
    const { value = ABSENT, region, after } = body.results.get(id) ?? {};
    if (!region || region === here) return value;
    const around = reachable(here ? [here] : [], ({ parent }) => parent && [parent]);
    const known = [...around].flatMap(({ kind, conditions }) => (kind === 'if' ? conditions : []));
    const unknown: Term[] = [];
    for (let at: FlowNode | undefined = region; at && !around.has(at); at = at.parent) {
      if (at.kind === 'if')
        unknown.unshift(...at.conditions.filter((one) => !known.some((other) => isSameTerm(one, other))));
      if (at.kind === 'fallback') unknown.unshift(refTo(at));
      if (OUTLIVES_FAILURE.has(at.kind))
        unknown.unshift(term('reached', [refTo(at), after && after.index > at.index ? refTo(after) : ABSENT]));
    }
    return presentIf(unknown, value);
  }

  #siteOf({ body, site }: Place, step: Step): FlowSite {
    return { kind: 'step', definition: body.definition, step, parent: site, isBase: this.version.isBase };
  }

  #add(place: Place, kind: FlowNode['kind'], settings: Settings = {}): FlowNode {
    const node = nodeAt(place, kind);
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

  #inside(place: Place, region: FlowNode, work: Work): Term {
    const value = work({ ...place, region });
    region.end = this.nodes.length;
    return value;
  }

  #within(place: Place, kind: FlowNode['kind'], settings: Settings, work: Work): Term {
    return this.#inside(place, this.#add(place, kind, settings), work);
  }
}

/** Where a `reveal` in the `result` of a routine stands. */
const RESULT: Step = { id: 'result', action: { kind: 'steps', steps: [] } };

function nodeAt({ site, region }: Place, kind: FlowNode['kind']): FlowNode {
  return {
    kind,
    key: '',
    site: site as FlowSite,
    parent: region,
    index: 0,
    end: 0,
    settings: new Map(),
    conditions: [],
    powers: {},
  };
}

function named(place: Place, names: Record<string, Term>): Place {
  return { ...place, names: { ...place.names, ...names } };
}

/** A setting that is no expression. */
function fixed(value: string | number | undefined): NodeSetting | undefined {
  return value === undefined ? undefined : { value: literal(value), written: String(value) };
}

function meaning(schema: Schema | undefined): Term {
  return literal(schema === undefined ? undefined : schemaFingerprint(schema, schema));
}

/** Each step after those that it waits for. */
function inOrderOfWaiting(steps: Step[]): Step[] {
  const waiting = new Map(steps.map((step) => [step, new Set(step.after)]));
  const followers = new Map<string, Step[]>();
  for (const step of steps) for (const id of step.after ?? []) addToGroup(followers, id, step);
  const ready = steps.filter(({ after }) => !after?.length);
  const ordered = reachable(ready, ({ id }) =>
    followers.get(id)?.filter((step) => waiting.get(step)?.delete(id) && waiting.get(step)?.size === 0),
  );
  // Steps that wait for each other are left over, in a catalog that is not valid.
  return [...new Set([...ordered, ...steps])];
}
