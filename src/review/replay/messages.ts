import type { ReplayCounts, ReplayedDefinition, ReplayReport, ReplaySource } from './report.ts';

const SOURCES: ReplaySource[] = ['runs', 'tests'];
const SHORT_ID = 8;

function share(part: number, total: number, source: ReplaySource): string {
  return `${part} of ${total} ${total === 1 ? source.slice(0, -1) : source}`;
}

/** The clauses for the first line of a diff. */
export function replayHeadline(report: ReplayReport): string[] {
  return SOURCES.flatMap((source) => {
    const { total, changed, unevaluated } = report[source];
    return [
      ...(changed > 0 ? [`${share(changed, total, source)} changed`] : []),
      ...(unevaluated > 0 ? [`${share(unevaluated, total, source)} not evaluated`] : []),
    ];
  });
}

/** Prose, with code between backticks. Real runs come first. */
export function replayLines(report: ReplayReport): string[] {
  const replayed = SOURCES.filter((source) => report[source].total > 0);
  const shares = (partOf: (count: ReplayCounts) => [part: number, total: number] | undefined): string =>
    replayed
      .flatMap((source) => {
        const part = partOf(report[source]);
        return part ? share(...part, source) : [];
      })
      .join(' and ');
  const open = shares(({ total, unevaluated }) => (unevaluated > 0 ? [unevaluated, total] : undefined));
  const judged = shares(({ total, changed, unevaluated }) =>
    total > unevaluated ? [changed, total - unevaluated] : undefined,
  );
  return [
    ...(open ? [`For ${open} the change was not evaluated, since the replay asks no model and calls no tool.`] : []),
    ...(judged ? [`${open ? 'Of the others, ' : ''}${judged} change route or result.`] : []),
    ...(replayed.length + report.notes.length === 0 ? ['There was no test or run to replay.'] : []),
    ...replayed.flatMap((source) => report.definitions.filter((one) => one.source === source).flatMap(linesOf)),
    ...report.notes,
  ];
}

function linesOf({ kind, name, source, total, differences }: ReplayedDefinition): string[] {
  return differences.map(({ count, message, cases: [first = ''] }) => {
    const example = source === 'runs' ? first.slice(0, SHORT_ID) : first.replaceAll('`', "'");
    return `In the ${source} of ${kind} \`${name}\`, ${count} of ${total} now ${message}${count > 1 ? ', such as' : ':'} \`${example}\`.`;
  });
}
