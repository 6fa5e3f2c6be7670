// The state of a walk through a routine, and the operations that record nodes. `build.ts` does the walking.

import type { Expr } from '../../../expr/tree.ts';
import { reachable } from '../../../plan/collections.ts';
import type { Routine } from '../../../plan/definition.ts';
import type { Schema } from '../../../plan/reference.ts';
import type { Step } from '../../../plan/step.ts';
import { schemaFingerprint } from '../../breaking/fingerprint.ts';
import { exprToTerm } from './expression.ts';
import { type FlowNode, type FlowSite, isAction, NODE_TRAITS, type NodeSetting, type SaidData } from './node.ts';
import { ABSENT, isSameTerm, literal, presentIf, refTo, type Term, term } from './term.ts';
import type { CatalogVersion } from './version.ts';

export interface FlowOptions {
  /** Whether a call to this routine is replaced by the routine's steps. */
  inlines?(callee: Routine): boolean;
  /** For some `split` steps, the arm that is assumed to be chosen. */
  assumedArms?: Map<Step, Step>;
}

/** The position of the walk: the routine, the names in scope, and the enclosing region and step. */
export interface WalkPosition {
  body: RoutineFrame;
  names: Record<string, Term>;
  region?: FlowNode;
  site?: FlowSite;
}

/** The state of one routine in the walk. An inlined routine gets a new one for each call. */
export interface RoutineFrame {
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

/** When an arm of a `switch` or a `split` runs. */
export interface ArmCondition {
  conditions: Term[];
  conditionText: string;
}

type Settings = Record<string, NodeSetting | Term | undefined>;

/** Walks something at a position, and returns the term for its result. */
export type Walk = (position: WalkPosition) => Term;

/** The placeholder step for a `reveal` in a routine's `result`. */
const RESULT_STEP: Step = { id: 'result', action: { kind: 'steps', steps: [] } };

/** Collects the nodes of one flow, and keeps the results of the steps walked so far. */
export abstract class FlowBuilder {
  readonly nodes: FlowNode[] = [];
  readonly disabledSteps = new Map<Step, Term>();
  readonly said: SaidData[] = [];
  /** The latest action so far, not counting a `reveal`. */
  lastAction: FlowNode | undefined;
  inlinedSteps = 0;

  constructor(
    readonly version: CatalogVersion,
    readonly options: FlowOptions,
  ) {}

  /** Walks a routine with these arguments, and returns its result. `caller` is set when the routine is inlined. */
  abstract walkRoutine(definition: Routine, args: Term, caller?: WalkPosition): Term;

  /** Walks a step, and returns its result as later steps see it. For an arm, `arm` replaces the step's own `if`. */
  abstract walkStep(outer: WalkPosition, step: Step, arm?: ArmCondition): Term;

  /** Returns the term for an expression, and adds a node for each `reveal` in it. */
  compute(position: WalkPosition, expr: Expr | undefined): Term {
    return exprToTerm(expr, {
      names: position.names,
      step: (id) => this.resultOf(position, id),
      onReveal: (value, written) => {
        const site = position.site ?? this.siteOf(position, RESULT_STEP);
        const node = this.addNode({ ...position, site }, 'reveal', { reveal: { value, written } });
        node.isReportedInCallee =
          position.body.depth > 0 && this.version.counterpartOf(position.body.definition) !== undefined;
      },
    });
  }

  /** Returns a node's setting for an expression, if there is one. */
  setting(position: WalkPosition, written: Expr | undefined): NodeSetting | undefined {
    return written && { value: this.compute(position, written), written };
  }

  /** Returns the condition under which a step runs, from its `enabled` and its `if`. */
  conditionOf(position: WalkPosition, step: Step): Term {
    if (step.disabled) return literal(false);
    return step.if ? this.compute(position, step.if) : literal(true);
  }

  /**
   * Returns a step's result. Read from outside the region that produced it, the result also depends on whether the step
   * ran.
   */
  resultOf({ body, region: readerRegion }: WalkPosition, id: string): Term {
    const { value = ABSENT, region, after } = body.results.get(id) ?? {};
    if (!region || region === readerRegion) return value;
    const outer = reachable(readerRegion ? [readerRegion] : [], ({ parent }) => parent && [parent]);
    const knownTrue = [...outer].flatMap(({ kind, conditions }) => (kind === 'if' ? conditions : []));
    const required: Term[] = [];
    for (let ancestor: FlowNode | undefined = region; ancestor && !outer.has(ancestor); ancestor = ancestor.parent) {
      if (ancestor.kind === 'if')
        required.unshift(
          ...ancestor.conditions.filter((condition) => !knownTrue.some((other) => isSameTerm(condition, other))),
        );
      if (ancestor.kind === 'fallback') required.unshift(refTo(ancestor));
      if (NODE_TRAITS[ancestor.kind].continuesAfterFailure)
        required.unshift(
          term('reached', [refTo(ancestor), after && after.index > ancestor.index ? refTo(after) : ABSENT]),
        );
    }
    return presentIf(required, value);
  }

  siteOf({ body, site }: WalkPosition, step: Step): FlowSite {
    return { kind: 'step', definition: body.definition, step, parent: site, isBase: this.version.isBase };
  }

  addNode(position: WalkPosition, kind: FlowNode['kind'], settings: Settings = {}): FlowNode {
    const node = createNode(position, kind);
    for (const [label, setting] of Object.entries(settings))
      if (setting) node.settings.set(label, 'op' in setting ? { value: setting } : setting);
    return this.pushNode(node);
  }

  pushNode(node: FlowNode): FlowNode {
    node.end = this.nodes.push(node);
    node.index = node.end - 1;
    if (isAction(node) && node.kind !== 'reveal') this.lastAction = node;
    return node;
  }

  addSchemaCheck(position: WalkPosition, schema: Schema | undefined, value: Term): void {
    this.addNode(position, 'schema', { schema: schemaTerm(schema), value });
  }

  /** Walks the contents of a region that has been added already. */
  walkInside(position: WalkPosition, region: FlowNode, walk: Walk): Term {
    const value = walk({ ...position, region });
    region.end = this.nodes.length;
    return value;
  }

  /** Adds a region and walks its contents. */
  addRegion(position: WalkPosition, kind: FlowNode['kind'], settings: Settings, walk: Walk): Term {
    return this.walkInside(position, this.addNode(position, kind, settings), walk);
  }
}

export function createNode({ site, region }: WalkPosition, kind: FlowNode['kind']): FlowNode {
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

export function withNames(position: WalkPosition, names: Record<string, Term>): WalkPosition {
  return { ...position, names: { ...position.names, ...names } };
}

/** Returns a setting whose value is a constant. */
export function constant(value: string | number | undefined): NodeSetting | undefined {
  return value === undefined ? undefined : { value: literal(value), written: String(value) };
}

export function schemaTerm(schema: Schema | undefined): Term {
  return literal(schema === undefined ? undefined : schemaFingerprint(schema, schema));
}
