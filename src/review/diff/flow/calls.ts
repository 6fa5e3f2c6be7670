// Adds calls and agents to a flow (see `node.ts`). An offer is a call that an agent lets its model choose.
import { functionParametersOf } from '../../../engine/agent/parameters.ts';
import { describeForModel } from '../../../engine/agent/toolset.ts';
import { canonicalJson } from '../../../expr/value.ts';
import { type AgentAction, callableStepsOf, fixedArgumentNames, isHandoff, judgeOf } from '../../../plan/agent.ts';
import { chatOf, type Routine } from '../../../plan/definition.ts';
import type { ActionOf, Step } from '../../../plan/step.ts';
import { allSteps } from '../../../plan/walk.ts';
import { cardPartOf } from '../../describe.ts';
import { limitsValues } from '../schemas.ts';
import { constant, type FlowBuilder, type Walk, type WalkPosition, withNames } from './builder.ts';
import { HISTORY } from './conversation.ts';
import { fieldDefault, withSchemaDefaults } from './expression.ts';
import { actionsIn, type FlowNode, type FlowSite, type FlowSource } from './node.ts';
import {
  ABSENT,
  fieldTerm,
  isSameTerm,
  literal,
  objectTerm,
  refTo,
  stripSources,
  type Term,
  term,
  withSource,
} from './term.ts';
import { mergeCapabilities } from './version.ts';

/** Inlining shared callees can grow exponentially, so beyond these limits a call stays a call. */
const [MAX_INLINED_STEPS, MAX_INLINING_DEPTH] = [20_000, 40];

/** Adds a node for a call, or inlines the callee. An argument that equals its default is left out. */
export function walkCall(builder: FlowBuilder, position: WalkPosition, step: Step, action: ActionOf<'call'>): Term {
  const callee = builder.version.find(action.target);
  const args = withSource(
    position.site as FlowSite,
    action.with ? builder.compute(position, action.with) : objectTerm([]),
  );
  if (callee && callee.kind !== 'tool' && shouldInline(builder, position, callee)) {
    const walk: Walk = (inner) => builder.walkRoutine(callee, args, inner);
    // A policy that reads `caller.workflow` can tell workflows apart, so the workflow's name is then kept.
    const keepsName = callee.kind === 'workflow' && policiesRead(builder, 'workflow');
    return keepsName
      ? builder.addRegion(position, 'routine', { workflow: literal(builder.version.keyOf(callee)) }, walk)
      : walk(position);
  }
  const node = addCall(builder, position, action, args, (name, value) => {
    const versions = callee ? [callee, builder.version.counterpartOf(callee) ?? callee] : [];
    return versions.every(({ input }) => isSameTerm(fieldDefault(input, name), value));
  });
  const part = cardPartOf(step, builder.version.side.origins);
  const isInJudge = (node?: FlowNode): boolean =>
    node !== undefined && (node.kind === 'judge' || isInJudge(node.parent));
  if (part === 'requires' || part === 'ensures' || isInJudge(position.region)) node.capabilities.guard ??= 'check';
  return refTo(node);
}

/** Adds a node for an agent. The calls that it offers to its model, and its judge, are nodes inside it. */
export function walkAgent(builder: FlowBuilder, outer: WalkPosition, step: Step, action: AgentAction): Term {
  const site = outer.site as FlowSite;
  const input =
    action.with && withSchemaDefaults(withSource(site, builder.compute(outer, action.with)), action.input, site);
  const position = input ? withNames(outer, { input }) : outer;
  if (input && limitsValues(action.input)) builder.addSchemaCheck(outer, action.input, input);
  const { definition } = position.body;
  const isAgentDefinition = definition.kind === 'agent';
  const outputSource: FlowSource = isAgentDefinition ? { kind: 'part', definition, part: 'output' } : site;
  // An agent's `chat` turns `history` on, so adding it is one edit.
  const historySource: FlowSource = isAgentDefinition ? { kind: 'part', definition, part: 'chat' } : site;
  const history = action.history ? term('latest', [literal(action.history), HISTORY]) : undefined;
  const constraints = action.constraints?.map((expr) => builder.compute(position, expr));
  const node = builder.addNode(position, 'agent', {
    model: {
      value: literal(builder.version.settingKey('models', action.model)),
      written: action.model,
    },
    options: literal(action.options ?? {}),
    instructions: builder.setting(position, action.instructions),
    constraints: constraints && {
      value: term('list', constraints),
      written: { t: 'list', items: action.constraints ?? [] },
    },
    prompt: builder.setting(position, action.prompt) ?? defaultPrompt(position, action),
    history: history && { value: withSource(historySource, history), written: String(action.history) },
    output: action.output === undefined ? undefined : withSource(outputSource, literal(canonicalJson(action.output))),
    max_turns: constant(action.maxTurns),
    max_tokens: constant(action.maxTokens),
    max_cost: constant(action.maxCost),
    // An agent that has something to call can always give up.
    can_give_up: action.canGiveUp && callableStepsOf(action).length === 0 ? constant('true') : undefined,
    max_context: constant(action.maxContext),
    max_repairs: constant(action.maxRepairs),
    'judge.max': constant(action.judgeMax),
    // A policy identifies an inline agent by the id of its step.
    id: !isAgentDefinition && policiesRead(builder, 'agent', step.id) ? constant(step.id) : undefined,
  });
  builder.walkInside(position, node, (inner) => {
    for (const offer of callableStepsOf(action)) {
      const atOffer = { ...inner, site: builder.siteOf(inner, offer) };
      const args = withSource(
        atOffer.site,
        offer.action.with ? builder.compute(atOffer, offer.action.with) : objectTerm([]),
      );
      const { callee, settings } = addCall(builder, atOffer, offer.action, args);
      if (isHandoff(action, offer)) settings.set('handoff', { value: literal(true) });
      if (!callee) continue;
      const parameters = canonicalJson(functionParametersOf(callee.input, fixedArgumentNames(offer)).schema);
      for (const [part, text] of Object.entries({ description: describeForModel(callee), input: parameters })) {
        settings.set(part, { value: withSource({ kind: 'part', definition: callee, part }, literal(text)) });
      }
    }
    const judge = judgeOf(action);
    if (!judge) return ABSENT;
    const atJudge = withNames(inner, { result: refTo(node) });
    return builder.walkInside(
      atJudge,
      builder.addNode({ ...atJudge, site: builder.siteOf(atJudge, judge) }, 'judge'),
      (inner) => builder.walkStep(inner, judge),
    );
  });
  node.capabilities = {
    ...mergeCapabilities(actionsIn(node, builder.nodes).map(({ capabilities }) => capabilities)),
    guard: undefined,
    callsModel: true,
  };
  return refTo(node);
}

function defaultPrompt({ names: { input = ABSENT }, body }: WalkPosition, action: AgentAction): Term {
  if (!action.history) return term('JSON', [input]);
  // The default depends on the whole input, unless that is known to have a message.
  return chatOf(body.definition) && !action.with ? fieldTerm(input, 'message') : term('message', [input]);
}

function addCall(
  builder: FlowBuilder,
  position: WalkPosition,
  action: ActionOf<'call'>,
  args: Term,
  isDefault?: (name: string, value: Term) => boolean,
): FlowNode {
  const { op, fields } = stripSources(args);
  const written = new Map(action.with?.t === 'object' ? action.with.entries.map(({ key, value }) => [key, value]) : []);
  const namedArgs = [...(fields?.keys() ?? [])]
    .map((name) => ({ name, value: fieldTerm(args, name), written: written.get(name) }))
    .filter(({ name, value }) => !isDefault?.(name, value))
    .map(({ name, ...setting }) => [`with.${name}`, setting]);
  const settings = op.startsWith('object ')
    ? Object.fromEntries(namedArgs)
    : { with: { value: args, written: action.with } };
  const node = builder.addNode(position, 'call', settings);
  node.key = builder.version.keyOf(action.target);
  node.callee = builder.version.find(action.target);
  node.args = args;
  node.capabilities = { ...(node.callee && builder.version.capabilitiesOf(node.callee)) };
  return node;
}

function shouldInline(builder: FlowBuilder, { body, site }: WalkPosition, callee: Routine): boolean {
  if (!builder.options.inlines?.(callee) || body.depth >= MAX_INLINING_DEPTH) return false;
  if (builder.inlinedSteps > MAX_INLINED_STEPS) return false;
  // A catalog that is not valid may have a cycle of calls.
  for (let ancestor = site; ancestor; ancestor = ancestor.parent) if (ancestor.definition === callee) return false;
  builder.inlinedSteps += allSteps(callee).length;
  return true;
}

/** Whether a policy compares `caller.workflow` or `caller.agent` with a text that `name` contains, or with any text. */
function policiesRead(builder: FlowBuilder, field: 'workflow' | 'agent', name = ''): boolean {
  return builder.version.callerNames(field).some((text) => name === '' || name.includes(text));
}
