// The request for a migration, and the state that all its rewrites share.
import type { Compilation, Place } from '../compiler/index.ts';
import { checkTypes, originOf } from '../compiler/index.ts';
import type { Expr } from '../expr/tree.ts';
import type { AgentAction } from '../plan/agent.ts';
import { CallGraph, type StepCall } from '../plan/call-graph.ts';
import type { Definition, Routine, Skill } from '../plan/definition.ts';
import { expressionsIn } from '../plan/expressions.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { allSteps } from '../plan/walk.ts';
import type { SourceTree } from '../source/tree.ts';
import { membersOf, type Type } from '../types/index.ts';
import { YamlEditor } from '../yaml-edit/editor.ts';
import { containerOf, enclosingListItem, type FieldPath, leafFieldsOf, showField, typeAt } from './fields.ts';
import type { ContractSide, FieldMapping } from './mapping.ts';
import { buildMappings, type ContractTypes } from './options.ts';

export interface MigrationRequest {
  old: Ref;
  replacement: Ref;
  /** The values of the `--map` options. */
  maps: string[];
  /** The values of the `--set` options. */
  sets: string[];
}

/** A decision that only the user can make, such as where a field belongs. */
export interface MigrationQuestion {
  side: ContractSide;
  field: string;
  candidates: string[];
  message: string;
  /** The first place that needs the answer, as `file:line`. */
  at: string;
}

/**
 * The state of one pass of a migration: what is known of the compiled catalog, and the edits, questions and notes
 * collected so far.
 */
export class MigrationContext {
  readonly files: YamlEditor;
  readonly mappings: Record<ContractSide, FieldMapping>;
  readonly old: Definition;
  /** The calls to move. */
  readonly calls: StepCall[];
  /** The routines that call the old definition, directly or not, and so may hold its result. */
  readonly transitiveCallers: Routine[];
  /** The skills that extend the old skill and will extend the replacement. */
  readonly derivedSkills: Skill[];
  readonly questions = new Map<string, MigrationQuestion>();
  readonly notes = new Set<string>();
  readonly #types = new Map<Expr, Type>();
  readonly #agents = new Map<Definition, AgentAction[]>();
  readonly #resultPaths = new Map<unknown, FieldPath>();

  constructor(
    tree: SourceTree,
    readonly compilation: Compilation,
    readonly request: MigrationRequest,
  ) {
    const { plan, origins } = compilation;
    const { old, replacement, maps } = request;
    const typing = checkTypes({ plan, origins }, () => {}, { onNode: (expr, type) => this.#types.set(expr, type) });
    const contractOf = (ref: Ref): ContractTypes => ({ input: typing.inputOf(ref), output: typing.outputOf(ref) });
    this.mappings = buildMappings(contractOf(old), contractOf(replacement), maps, request.sets);
    this.files = new YamlEditor(tree);
    this.old = plan.find(old) as Definition;

    // If the replacement calls or extends the old definition, directly or not, it must go on doing so.
    const graph = new CallGraph(plan.definitions());
    const usedByReplacement = new Set([replacement, ...graph.calleesOf(replacement)].map(refKey));
    for (
      let definition = plan.find(replacement);
      definition?.kind === 'skill' && definition.extends;
      definition = plan.find(definition.extends)
    ) {
      usedByReplacement.add(refKey(definition.extends));
    }
    const isExempt = (ref: Ref): boolean =>
      usedByReplacement.has(refKey(ref)) || this.isInPack(plan.find(ref) as Definition);
    this.derivedSkills = plan
      .definitions()
      .filter((definition) => definition.kind === 'skill')
      .filter(
        (skill) =>
          replacement.kind === 'skill' && skill.extends && refKey(skill.extends) === refKey(old) && !isExempt(skill),
      );
    this.calls = graph.callsTo(old).filter(({ caller }) => !isExempt(caller));
    this.transitiveCallers = graph
      .callersOf(old)
      .filter((ref) => !isExempt(ref))
      .map((ref) => plan.find(ref) as Routine);

    const { before: result } = this.mappings.output;
    for (const scope of [[], ...leafFieldsOf(result).map(({ path }) => enclosingListItem(path))]) {
      const origin = containerOf(typeAt(result, scope))?.origin;
      if (origin && origin.root === this.old.output && !this.#resultPaths.has(origin))
        this.#resultPaths.set(origin, scope);
    }
  }

  /**
   * Whether something is written in a pack. A pack's files are never edited, so they go on calling the old definition.
   */
  isInPack(node: object): boolean {
    return originOf(node, this.compilation).pack !== undefined;
  }

  /** Returns the agent that offers this call to its model, or undefined for an ordinary call. */
  agentOf({ caller, step }: StepCall): AgentAction | undefined {
    if (!this.#agents.has(caller)) {
      const agents = allSteps(caller).flatMap(({ action }) => (action.kind === 'agent' ? [action] : []));
      this.#agents.set(caller, agents);
    }
    return this.#agents.get(caller)?.find(({ steps }) => steps.includes(step));
  }

  typeOf(expr: Expr): Type | undefined {
    return this.#types.get(expr);
  }

  /**
   * Says which part of the old result has this type: `[]` for the whole result, or the path of a list item in it.
   * Returns undefined for any other type.
   */
  resultPathOfType(type: Type | undefined): FieldPath | undefined {
    return (type ? membersOf(type) : []).map(({ origin }) => this.#resultPaths.get(origin)).find(Boolean);
  }

  /**
   * Says which part of the old result an expression evaluates to. A declared output is recognized by its type, wherever
   * it has been passed. An inferred output is recognized only as `steps.ID`.
   */
  resultPathOfExpr(expr: Expr, reader: Routine): FieldPath | undefined {
    if (this.old.output !== undefined) return this.resultPathOfType(this.typeOf(expr));
    const isCall =
      expr.t === 'step' &&
      this.calls.some(({ caller, step }) => caller === reader && step.id === expr.id && !step.forEach);
    return isCall ? [] : undefined;
  }

  locationOf(place: Place): string {
    const { file, line } = this.compilation.locations.of(place).location;
    return `${file}:${line}`;
  }

  /** Records a question about a field. The same question is asked only once, at the first place that needs it. */
  ask(side: ContractSide, path: FieldPath, place: Place, message: string, candidates: FieldPath[] = []): void {
    const field = showField(path);
    const key = `${side}.${field} ${message}`;
    if (this.questions.has(key)) return;
    this.questions.set(key, {
      side,
      field,
      candidates: candidates.map(showField),
      message,
      at: this.locationOf(place),
    });
  }

  /** Asks the user which new field replaces an old field that is in use. */
  askForMapping(side: ContractSide, path: FieldPath, place: Place): void {
    const candidates = this.mappings[side].candidatesFor(path);
    const flag = `--map ${side === 'output' ? 'output.' : ''}${showField(path)}=`;
    const options = candidates.length > 0 ? candidates.map((to) => flag + showField(to)) : [`${flag}FIELD`];

    const message = `has no clear place in ${this.request.replacement.name}. Give ${options.join(' or ')}, or ${flag} to drop it.`;
    this.ask(side, path, place, message, candidates);
  }
}

export function allExpressions(routine: Routine): Expr[] {
  return expressionsIn(routine).map(({ expr }) => expr);
}
