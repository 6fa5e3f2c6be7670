import { checkTypes } from '../compiler/check/index.ts';
import type { Compilation } from '../compiler/compile.ts';
import type { Place } from '../compiler/diagnostics/finding.ts';
import { originOf } from '../compiler/packs/pack.ts';
import type { Expr } from '../expr/tree.ts';
import type { AgentAction } from '../plan/agent.ts';
import { CallGraph, type StepCall } from '../plan/call-graph.ts';
import type { Definition, Routine, Skill } from '../plan/definition.ts';
import { expressionsOf } from '../plan/expressions.ts';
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
  successor: Ref;
  maps: string[];
  sets: string[];
}

/** Something that only the user can settle. */
export interface MigrationQuestion {
  side: ContractSide;
  field: string;
  candidates: string[];
  message: string;
  /** The first place that needs it, as `file:line`. */
  at: string;
}

/** One pass over a compiled catalog: what it knows, and the edits, questions and notes that it gathers. */
export class MigrationContext {
  readonly files: YamlEditor;
  readonly mappings: Record<ContractSide, FieldMapping>;
  readonly old: Definition;
  /** The calls to move, and the definitions that may hold their results. */
  readonly calls: StepCall[];
  readonly users: Routine[];
  /** The skills that extend the old one, and are to extend the successor. */
  readonly heirs: Skill[];
  readonly questions = new Map<string, MigrationQuestion>();
  readonly notes = new Set<string>();
  readonly #types = new Map<Expr, Type>();
  readonly #agents = new Map<Definition, AgentAction[]>();
  readonly #scopes = new Map<unknown, FieldPath>();

  constructor(
    tree: SourceTree,
    readonly compilation: Compilation,
    readonly request: MigrationRequest,
  ) {
    const { plan, origins } = compilation;
    const { old, successor, maps } = request;
    const typing = checkTypes({ plan, origins }, () => {}, { onNode: (expr, type) => this.#types.set(expr, type) });
    const contractOf = (ref: Ref): ContractTypes => ({ input: typing.inputOf(ref), output: typing.outputOf(ref) });
    this.mappings = buildMappings(contractOf(old), contractOf(successor), maps, request.sets);
    this.files = new YamlEditor(tree);
    this.old = plan.find(old) as Definition;

    // A successor that is built on the old one goes on calling it.
    const graph = new CallGraph(plan.definitions());
    const beneath = new Set([successor, ...graph.calleesOf(successor)].map(refKey));
    for (let one = plan.find(successor); one?.kind === 'skill' && one.extends; one = plan.find(one.extends)) {
      beneath.add(refKey(one.extends));
    }
    const stays = (ref: Ref): boolean => beneath.has(refKey(ref)) || this.isInPack(plan.find(ref) as Definition);
    this.heirs = plan
      .definitions()
      .filter((one) => one.kind === 'skill')
      .filter((one) => successor.kind === 'skill' && one.extends && refKey(one.extends) === refKey(old) && !stays(one));
    this.calls = graph.callsTo(old).filter(({ caller }) => !stays(caller));
    this.users = graph
      .callersOf(old)
      .filter((ref) => !stays(ref))
      .map((ref) => plan.find(ref) as Routine);

    const { before: result } = this.mappings.output;
    for (const scope of [[], ...leafFieldsOf(result).map(({ path }) => enclosingListItem(path))]) {
      const origin = containerOf(typeAt(result, scope))?.origin;
      if (origin && origin.root === this.old.output && !this.#scopes.has(origin)) this.#scopes.set(origin, scope);
    }
  }

  /** What a pack holds is never edited, and goes on calling the old one. */
  isInPack(node: object): boolean {
    return originOf(node, this.compilation).pack !== undefined;
  }

  /** The agent's loop, where a call is one that a model may choose. */
  agentOf({ caller, step }: StepCall): AgentAction | undefined {
    if (!this.#agents.has(caller)) {
      const loops = allSteps(caller).flatMap(({ action }) => (action.kind === 'agent' ? [action] : []));
      this.#agents.set(caller, loops);
    }
    return this.#agents.get(caller)?.find(({ steps }) => steps.includes(step));
  }

  typeOf(expr: Expr): Type | undefined {
    return this.#types.get(expr);
  }

  /** Which part of the old result a value of this type is: all of it, or an item of one of its lists. */
  partOf(type: Type | undefined): FieldPath | undefined {
    return (type ? membersOf(type) : []).map(({ origin }) => this.#scopes.get(origin)).find(Boolean);
  }

  /** Its type gives a result away wherever it has gone. One that was inferred is known only by its step. */
  partRead(expr: Expr, reader: Routine): FieldPath | undefined {
    if (this.old.output !== undefined) return this.partOf(this.typeOf(expr));
    const isCall =
      expr.t === 'step' &&
      this.calls.some(({ caller, step }) => caller === reader && step.id === expr.id && !step.forEach);
    return isCall ? [] : undefined;
  }

  where(place: Place): string {
    const { file, line } = this.compilation.locations.of(place).location;
    return `${file}:${line}`;
  }

  ask(side: ContractSide, path: FieldPath, place: Place, message: string, candidates: FieldPath[] = []): void {
    const field = showField(path);
    const key = `${side}.${field} ${message}`;
    if (this.questions.has(key)) return;
    this.questions.set(key, { side, field, candidates: candidates.map(showField), message, at: this.where(place) });
  }

  /** Asks where a field that is in use belongs. */
  askPlace(side: ContractSide, path: FieldPath, place: Place): void {
    const candidates = this.mappings[side].candidatesFor(path);
    const flag = `--map ${side === 'output' ? 'output.' : ''}${showField(path)}=`;
    const options = candidates.length > 0 ? candidates.map((to) => flag + showField(to)) : [`${flag}FIELD`];

    const message = `has no clear place in ${this.request.successor.name}. Give ${options.join(' or ')}, or ${flag} to drop it.`;
    this.ask(side, path, place, message, candidates);
  }
}

export function allExpressions(routine: Routine): Expr[] {
  return [...allSteps(routine).flatMap(expressionsOf), ...(routine.body.result ? [routine.body.result] : [])];
}
