// Turns a diff report into sections of sentences, which the text and Markdown renderers share.
import { AGENT_STEP_ID } from '../../../plan/agent.ts';
import { type Ref, refKey } from '../../../plan/reference.ts';
import { capitalize, pluralize, truncate } from '../../../plan/wording.ts';
import { evaluationEntries } from '../../evaluate/messages.ts';
import { replayHeadline, replayLines } from '../../replay/messages.ts';
import {
  type AffectedDefinition,
  type CatalogChange,
  type ChangeAction,
  type ChangeDetail,
  type DiffReport,
  type StepChange,
  showRef,
} from '../report.ts';
import type { PatchLine, ReportEntry, ReportSection } from './entry.ts';

const SIGNS = { added: '+', removed: '-', changed: ' ' } as const;
const CONTEXT_LENGTH = 40;
const MAX_VALUE_LENGTH = 300;

/** Returns the report's first line. It counts everything in the report, however much of it is shown. */
export function reportHeadline({ ok, diagnostics, changes, risks, replay }: DiffReport): string {
  const breaking = changes.filter((change) => change.breaking).length;
  if (ok && changes.length + risks.length === 0) return 'No change to the catalog';
  return [
    ...(ok ? [] : [`Not valid: ${pluralize(diagnostics.length, 'error')}`]),
    pluralize(changes.length, 'change'),
    breaking > 0 ? `${breaking} breaking` : 'none breaking',
    risks.length > 0 ? pluralize(risks.length, 'risk') : 'no risks',
    ...(replay ? replayHeadline(replay) : []),
  ].join(', ');
}

/** Returns the sections that are not empty, the most urgent first. */
export function reportSections(report: DiffReport): ReportSection[] {
  const { diagnostics, changes, risks, notes, affected } = report;
  const changed = new Set(changes.map((change) => refKey(change as Ref)));
  const stepsAffected = new Map(affected.map((definition) => [refKey(definition), definition.steps]));
  return [
    {
      title: 'Errors',
      entries: diagnostics.map(({ file, line, code, message }) => ({
        text: `\`${file}:${line}\`: ${message} (${code})`,
      })),
    },
    { title: 'Evaluations', entries: evaluationEntries(report) },
    { title: 'Breaking', entries: changes.filter(({ breaking }) => breaking).flatMap(breakingEntries) },
    { title: 'Risks', entries: risks.map(({ code, message }) => ({ text: `${capitalize(message)} (${code})` })) },
    { title: 'Replay', entries: report.replay ? replayLines(report.replay).map((text) => ({ text })) : [] },
    { title: 'Notes', entries: notes.map((text) => ({ text })) },
    {
      title: 'Changes',
      entries: changes.map((change) => changeEntry(change, stepsAffected.get(refKey(change as Ref)))),
    },
    {
      title: 'Also affected',
      entries: affected.filter((definition) => !changed.has(refKey(definition))).map(affectedEntry),
    },
  ].filter(({ entries }) => entries.length > 0);
}

function titleOf({ kind, name }: Pick<CatalogChange, 'kind' | 'name'>): string {
  return `${capitalize(kind === 'var' ? 'variable' : kind)} \`${name}\``;
}

const EXAMPLE_LABELS = {
  input: 'No longer accepted',
  output: 'May now be returned',
  state: 'A stored field that no longer fits reads as its default, as in',
};

function breakingEntries(change: CatalogChange): ReportEntry[] {
  if (change.action === 'removed') return [{ text: `${titleOf(change)} is removed.` }];
  if (change.kind === 'pack') return [{ text: `${titleOf(change)} cannot be compared with the base's.` }];
  return change.contract
    .filter(({ level }) => level !== 'compatible')
    .map(({ level, direction, field, message, example }) => {
      if (direction === 'start') return { text: `${titleOf(change)} ${message}.` };
      const qualifier = level === 'possibly-breaking' ? ' (possibly breaking)' : '';
      const exampleLabel = EXAMPLE_LABELS[direction];
      const shown = example === undefined ? '' : ` ${exampleLabel}: \`${clip(JSON.stringify(example))}\``;
      return { text: `${titleOf(change)}: ${direction}${field && ` \`${field}\``} ${message}${qualifier}.${shown}` };
    });
}

function changeEntry(change: CatalogChange, affectedSteps: string[] = []): ReportEntry {
  const { kind, name, action, details, steps } = change;
  const lines = [
    ...details.flatMap((detail) => detailLines(detail, '')),
    ...steps.flatMap((step) => stepLines(step, kind === 'agent')),
  ];
  const changedSteps = new Map([...allChanged(affectedSteps), ...steps.map((step) => [step.id, step.action] as const)]);
  const isDrawn =
    (kind === 'workflow' || kind === 'skill' || kind === 'agent') &&
    action !== 'removed' &&
    (kind === 'workflow' || changedSteps.size > 0);
  return {
    text: `${titleOf(change)} ${action}${change.pack ? `, in the pack \`${change.pack}\`` : ''}`,
    action,
    lines,
    ...(isDrawn && { diagram: { of: { kind, name }, changedSteps } }),
  };
}

/**
 * An agent's own keys and its tools are steps in the plan but not in its YAML, so they are not called steps here. The
 * steps of its judge are.
 */
function stepLines({ id, action, does, details }: StepChange, isInAgent: boolean): PatchLine[] {
  if (isInAgent && id === AGENT_STEP_ID) return details.flatMap((detail) => detailLines(detail, ''));
  const text = isInAgent && does.endsWith(` ${id}`) ? does : `step ${id} (${does})`;
  return [{ sign: SIGNS[action], text }, ...details.flatMap((detail) => detailLines(detail, '  '))];
}

function affectedEntry({ kind, name, via, vars, settings, steps }: AffectedDefinition): ReportEntry {
  const reads = vars.length > 0 ? [`reads ${vars.map((variable) => `\`vars.${variable}\``).join(', ')}`] : [];
  const why = [
    ...reads,
    ...settings.map((setting) => `depends on ${showRef(setting)}`),
    ...(via ? [`calls ${showRef(via)}`] : []),
  ].join(' and ');
  const where =
    kind !== 'agent' && steps.length > 0
      ? `, in ${steps.length > 1 ? 'steps' : 'step'} ${steps.map((id) => `\`${id}\``).join(', ')}`
      : '';
  const diagram =
    kind === 'workflow' && steps.length > 0
      ? { of: { kind, name }, changedSteps: new Map(allChanged(steps)) }
      : undefined;
  return { text: `${titleOf({ kind, name })} ${why}${where}.`, diagram };
}

function allChanged(steps: string[]): [string, ChangeAction][] {
  return steps.map((id) => [id, 'changed']);
}

/** Returns the `-` and `+` lines of a detail. Long values start shortly before their first difference. */
function detailLines({ field, before, after, patch }: ChangeDetail, indent: string): PatchLine[] {
  if (patch) return [{ sign: ' ', text: indent + clip(field) }, ...patchLines(patch, `${indent}  `)];
  const line = (sign: PatchLine['sign'], value: string | undefined, other: string | undefined): PatchLine[] =>
    value === undefined ? [] : [{ sign, text: `${indent}${clip(field)}: ${clip(fromDifference(value, other))}` }];
  return [...line('-', before, after), ...line('+', after, before)];
}

/** Returns the lines of a file's patch. A long line that is replaced starts shortly before its first difference. */
function patchLines(patch: string[], indent: string): PatchLine[] {
  return patch.map((line, index): PatchLine => {
    const sign = line[0] === '+' || line[0] === '-' ? line[0] : ' ';
    const text = line.startsWith('@') ? line : line.slice(1);
    const other = sign === ' ' ? undefined : patch[sign === '-' ? index + 1 : index - 1];
    return { sign, text: indent + clip(fromDifference(text, other?.slice(1))) };
  });
}

function fromDifference(value: string, other: string | undefined): string {
  let commonLength = 0;
  if (other !== undefined && Math.max(value.length, other.length) > MAX_VALUE_LENGTH) {
    while (commonLength < value.length && value[commonLength] === other[commonLength]) commonLength++;
  }
  return commonLength > CONTEXT_LENGTH ? `…${value.slice(commonLength - CONTEXT_LENGTH)}` : value;
}

export function clip(text: string, length = MAX_VALUE_LENGTH): string {
  return truncate(text, length).replace(/\p{Surrogate}/gu, '');
}
