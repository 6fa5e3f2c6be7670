// Lowers and type-checks an evaluation's `scores`, as a workflow that is in no plan.
import type { Expr } from '../../expr/tree.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { callsOf } from '../../plan/call-graph.ts';
import { groupBy, reachable } from '../../plan/collections.ts';
import { chatOf, type Definition, type Workflow } from '../../plan/definition.ts';
import type { RawEvaluation } from '../../plan/format/evaluation.ts';
import {
  ABSENT,
  BOOLEAN,
  ERROR,
  isSubtype,
  listOf,
  NUMBER,
  objectOf,
  objectsIn,
  STRING,
  showType,
  type Type,
  typeOfSamples,
  typeOfValue,
  UNKNOWN,
  unionOf,
} from '../../types/index.ts';
import { declaredType } from '../check/context.ts';
import type { CatalogTypes } from '../check/index.ts';
import type { RawDiagnostic, Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import type { OpenFile } from '../lower/lowering.ts';
import { lowerSteps } from '../lower/step.ts';
import { type CaseList, firstReports, type LocatedCase, placeInCase } from './cases.ts';

/** A score that is skipped has no value, and the case then does not count for it. */
const SCORE = unionOf([BOOLEAN, NUMBER, ABSENT]);

/** The workflow's result has each score under its id. Its name is one that no file can give a definition. */
export function lowerScores(name: string, { raw, top, lowering }: OpenFile<RawEvaluation>): Workflow {
  const placed = <T extends object>(node: T): T => lowering.origins.set(node, top);
  const steps = lowerSteps(raw, top, { ids: new Map(), under: 'scores', noReturn: 'in `scores`' }, lowering);
  const entries = steps.map(({ id }) => placed({ key: id, value: placed<Expr>({ t: 'step', id }) }));
  const body = placed({ steps, result: placed<Expr>({ t: 'object', entries }) });
  return placed({ kind: 'workflow', name: `${name}.eval`, body });
}

/** The types of the names that scores can read, beside `vars`, `run` and `steps`. */
export function namesForScores(
  target: Definition | undefined,
  { cases, isWhole }: CaseList,
  catalog: DraftPlan,
  typing: CatalogTypes,
): Record<string, Type> {
  const written = cases.map(({ case: { name, input = {}, messages, expected } }) => ({
    name,
    input,
    messages,
    expected,
  }));
  // Parsing the text again leaves out the keys that a case does not have.
  const samples: { input: Json }[] = JSON.parse(JSON.stringify(written));
  return {
    case: isWhole ? typeOfSamples(samples) : ERROR,
    input: isWhole ? typeOfSamples(samples.map(({ input }) => input)) : ERROR,
    result: target ? typing.outputOf(target) : ERROR,
    calls: target ? listOf(typeOfCall(target, catalog)) : ERROR,
    ...((!target || chatOf(target)) && { reply: STRING }),
  };
}

/** One member for each definition that a run can call, so that testing `name` gives `input` its type. */
function typeOfCall(target: Definition, { plan, origins }: DraftPlan): Type {
  const calleesOf = (caller: Definition): Definition[] =>
    callsOf(caller).flatMap((call) => plan.find(call.target) ?? []);
  const callees = [...reachable(calleesOf(target), calleesOf)];
  if ([target, ...callees].some((one) => origins.isBroken(one))) return ERROR;
  if (callees.length === 0) return objectOf({ name: STRING, input: UNKNOWN });
  return unionOf(
    callees.map(({ name, input }) =>
      objectOf({ name: typeOfValue(name), input: declaredType(input, 'read', origins) }),
    ),
  );
}

export function checkScores(
  scoring: Workflow,
  target: Definition | undefined,
  list: CaseList,
  catalog: DraftPlan,
  typing: CatalogTypes,
  report: Reporter,
): void {
  const check = (cases: LocatedCase[]): RawDiagnostic[] => {
    const found: RawDiagnostic[] = [];
    const names = namesForScores(target, { ...list, cases }, catalog, typing);
    const [result] = objectsIn(typing.checkWithNames(scoring, names, { report: (one) => found.push(one) }));
    for (const step of scoring.body.steps) {
      const type = result?.fields.get(step.id) ?? ERROR;
      if (isSubtype(type, SCORE)) continue;
      found.push({
        code: 'type-mismatch',
        at: catalog.origins.of(step),
        message: `A score is a boolean or a number from 0 to 1, but \`${step.id}\` gives ${showType(type)}.`,
        hint: 'To compute it from this result, put the step under `steps` and add `result`.',
      });
    }
    return found;
  };
  const found = check(list.cases);
  const hasErrors = (diagnostics: RawDiagnostic[]): boolean => diagnostics.some(({ severity }) => !severity);
  const byShape = hasErrors(found) ? groupBy(list.cases, (one) => shapeOf(one.case.expected)) : [];
  const [[usualShape, usual] = [], ...others] = [...byShape].sort(([, a], [, b]) => b.length - a.length);
  if (!usual || others.length === 0 || hasErrors(check(usual))) {
    for (const diagnostic of found) report(diagnostic);
    return;
  }

  // The scores fit most cases, so the mistake is in the others.
  const reportCase = firstReports(report);
  for (const [shape, cases] of others) {
    if (!hasErrors(check([...usual, ...cases]))) continue;
    for (const one of cases) {
      reportCase({
        code: 'invalid-case',
        at: placeInCase(one, { path: one.case.expected === undefined ? [] : ['expected'] }),
        message: `\`expected\` is ${shape} here, and ${usualShape} in most cases. The scores do not allow for that.`,
        related: found.slice(0, 1).map(({ at, message }) => ({ at, message })),
      });
    }
  }
}

function shapeOf(value: Json | undefined): string {
  if (value === undefined || value === null) return value === null ? 'null' : 'missing';
  if (isObject(value)) return `an object with { ${Object.keys(value).sort().join(', ')} }`;
  if (Array.isArray(value)) return 'a list';
  return typeof value === 'string' ? 'text' : `a ${typeof value}`;
}
