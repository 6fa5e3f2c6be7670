// The report that `diff` produces. `diff --json` prints it as it is, so its field names are public.
import type { Diagnostic } from '../../compiler/index.ts';
import type { EvaluationComparison } from '../../evaluation/comparison.ts';
import type { ReachedDefinition } from '../../plan/call-graph.ts';
import type { Kind, Ref } from '../../plan/reference.ts';
import type { CompatibilityChange } from '../breaking/index.ts';
import type { ReplayReport } from '../replay/report.ts';
import type { RiskCode } from './risks/risky-change.ts';

/** What a change does, as plain JSON. Its messages put names and values between backticks. */
export interface DiffReport {
  /** False if the new catalog has errors. The rest then covers what could be compiled. */
  ok: boolean;
  changes: CatalogChange[];
  affected: AffectedDefinition[];
  risks: ReportedRisk[];
  /** Sentences about what limits the comparison, such as a base that is not valid. */
  notes: string[];
  /** The errors of the new catalog. */
  diagnostics: Diagnostic[];
  /** Present only with `--replay`. */
  replay?: ReplayReport;
  /** Present only with `--eval`. */
  evals?: EvaluationComparison[];
  /** With `--eval`, the definitions that ask a model and that the change reaches, but that the base does not evaluate. */
  unevaluated?: Ref[];
}

export type ChangeAction = 'added' | 'removed' | 'changed';

export interface CatalogChange {
  kind: Kind | 'var' | 'environment' | 'limit' | 'model' | 'server' | 'policy' | 'setting' | 'pack';
  name: string;
  action: ChangeAction;
  /** Whether a caller may stop working. A change that cannot be proven compatible counts as breaking. */
  breaking: boolean;
  /** The path from the catalog's root. */
  file: string;
  /** The pack that the definition comes from. */
  pack?: string;
  details: ChangeDetail[];
  steps: StepChange[];
  /** What the change means for callers: for the input, the output and who may start the definition. */
  contract: CallerImpact[];
}

/** One value that differs, as text. `before` or `after` is absent if that version lacks the value. */
export interface ChangeDetail {
  field: string;
  before?: string;
  after?: string;
  /** For a text file, the lines of a unified diff. `before` and `after` are then its hashes. */
  patch?: string[];
}

export interface StepChange {
  id: string;
  action: ChangeAction;
  /** What the step does, such as `tool send_email` or `approval`. */
  does: string;
  details: ChangeDetail[];
}

export interface CallerImpact extends CompatibilityChange {
  /** `start` is about who may start the definition, and `state` about what its conversations have stored. */
  direction: 'input' | 'output' | 'start' | 'state';
}

/** A definition that behaves differently because of a change elsewhere. */
export interface AffectedDefinition extends Ref, Pick<ReachedDefinition, 'via'> {
  /** The changed variables that it reads directly. */
  vars: string[];
  /** The policies, models and servers that it depends on and that changed, or read a changed variable. */
  settings: Pick<CatalogChange, 'kind' | 'name'>[];
  /** The ids of its steps that use those variables or settings, or that call a changed or affected definition. */
  steps: string[];
}

export interface ReportedRisk {
  code: RiskCode;
  message: string;
  /** The definition that the risk is about, if any. */
  subject?: Ref;
}

/** The conditions that `--fail-on` can name. */
export const FAIL_CONDITIONS = {
  breaking: ({ changes }) => changes.some((change) => change.breaking),
  risk: ({ risks }) => risks.length > 0,
  regression: ({ evals = [] }) =>
    evals.some(({ errors, scores }) => errors > 0 || Object.values(scores).some(({ verdict }) => verdict === 'worse')),
} satisfies Record<string, (report: DiffReport) => boolean>;

export type FailCondition = keyof typeof FAIL_CONDITIONS;

export function changeActionOf(before: unknown, after: unknown): ChangeAction {
  return before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';
}

export function showRef({ kind, name }: Pick<CatalogChange, 'kind' | 'name'>): string {
  return `${kind} \`${name}\``;
}
