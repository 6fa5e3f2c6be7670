import type { Diagnostic } from '../../compiler/diagnostics/diagnostic.ts';
import type { ReachedDefinition } from '../../plan/call-graph.ts';
import type { Kind, Ref } from '../../plan/reference.ts';
import type { CompatibilityChange } from '../breaking/index.ts';
import type { ReplayReport } from '../replay/report.ts';
import type { RiskCode } from './risks/risky-change.ts';

/** What a change does, as plain JSON. In its messages, names and values stand between backticks. */
export interface DiffReport {
  /** False if the new catalog has errors. The rest then covers what could be compiled. */
  ok: boolean;
  changes: CatalogChange[];
  affected: AffectedDefinition[];
  risks: Risk[];
  /** What limits the comparison, such as a base that is not valid. */
  notes: string[];
  /** The errors of the new catalog. */
  diagnostics: Diagnostic[];
  /** With `--replay`. */
  replay?: ReplayReport;
}

export type ChangeAction = 'added' | 'removed' | 'changed';

export interface CatalogChange {
  kind: Kind | 'var' | 'environment' | 'limit' | 'model' | 'server' | 'policy' | 'pack';
  name: string;
  action: ChangeAction;
  /** Whether a caller may stop working: what cannot be decided counts. */
  breaking: boolean;
  /** From the catalog's root. */
  file: string;
  /** The pack that the definition comes from. */
  pack?: string;
  details: ChangeDetail[];
  steps: StepChange[];
  contract: CallerImpact[];
}

/** One value, as text. A side that does not have it is left out. */
export interface ChangeDetail {
  field: string;
  before?: string;
  after?: string;
  /** For a text file, whose values are hashes: the lines of a unified diff. */
  patch?: string[];
}

export interface StepChange {
  id: string;
  action: ChangeAction;
  /** Such as `tool send_email` or `approval`. */
  does: string;
  details: ChangeDetail[];
}

export interface CallerImpact extends CompatibilityChange {
  /** `start` is about who may start a workflow. */
  direction: 'input' | 'output' | 'start';
}

/** A definition that behaves differently because of a change elsewhere. */
export interface AffectedDefinition extends Ref, Pick<ReachedDefinition, 'via'> {
  /** The changed variables that it reads itself. */
  vars: string[];
  /** The policies over it and the models that it uses, where they or their variables changed. */
  settings: Pick<CatalogChange, 'kind' | 'name'>[];
  /** Its steps that use those, or call what is changed or affected. */
  steps: string[];
}

export interface Risk {
  code: RiskCode;
  message: string;
  /** The definition that it is about, if any. */
  subject?: Ref;
}

export const GATES = {
  breaking: ({ changes }) => changes.some((change) => change.breaking),
  risk: ({ risks }) => risks.length > 0,
} satisfies Record<string, (report: DiffReport) => boolean>;

export type DiffGate = keyof typeof GATES;

export function changeActionOf(before: unknown, after: unknown): ChangeAction {
  return before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';
}

export function showRef({ kind, name }: Pick<CatalogChange, 'kind' | 'name'>): string {
  return `${kind} \`${name}\``;
}
