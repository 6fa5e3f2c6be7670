// Turns a replay report into the sentences that `diff` prints.
import type { ReplayCounts, ReplayedDefinition, ReplayReport, ReplaySource } from './report.ts';

const SOURCES: ReplaySource[] = ['runs', 'tests'];
const SHORT_ID_LENGTH = 8;

function formatShare(part: number, total: number, source: ReplaySource): string {
  return `${part} of ${total} ${total === 1 ? source.slice(0, -1) : source}`;
}

/** Returns the clauses that a replay adds to the first line of a diff. */
export function replayHeadline(report: ReplayReport): string[] {
  return SOURCES.flatMap((source) => {
    const { total, changed, unevaluated } = report[source];
    return [
      ...(changed > 0 ? [`${formatShare(changed, total, source)} changed`] : []),
      ...(unevaluated > 0 ? [`${formatShare(unevaluated, total, source)} not evaluated`] : []),
    ];
  });
}

/** Returns the lines of the "Replay" section, with code between backticks. Real runs come before tests. */
export function replayLines(report: ReplayReport): string[] {
  const replayed = SOURCES.filter((source) => report[source].total > 0);
  const formatShares = (partOf: (count: ReplayCounts) => [part: number, total: number] | undefined): string =>
    replayed
      .flatMap((source) => {
        const part = partOf(report[source]);
        return part ? formatShare(...part, source) : [];
      })
      .join(' and ');
  const unevaluatedText = formatShares(({ total, unevaluated }) =>
    unevaluated > 0 ? [unevaluated, total] : undefined,
  );
  const evaluatedText = formatShares(({ total, changed, unevaluated }) =>
    total > unevaluated ? [changed, total - unevaluated] : undefined,
  );
  return [
    ...(unevaluatedText
      ? [`For ${unevaluatedText} the change was not evaluated, since the replay asks no model and calls no tool.`]
      : []),
    ...(evaluatedText ? [`${unevaluatedText ? 'Of the others, ' : ''}${evaluatedText} change route or result.`] : []),
    ...(replayed.length + report.notes.length === 0 ? ['There was no test or run to replay.'] : []),
    ...replayed.flatMap((source) =>
      report.definitions.filter((definition) => definition.source === source).flatMap(linesOf),
    ),
    ...report.notes,
  ];
}

function linesOf({ kind, name, source, total, differences }: ReplayedDefinition): string[] {
  return differences.map(({ count, message, cases: [first = ''] }) => {
    const example = source === 'runs' ? first.slice(0, SHORT_ID_LENGTH) : first.replaceAll('`', "'");
    return `In the ${source} of ${kind} \`${name}\`, ${count} of ${total} now ${message}${count > 1 ? ', such as' : ':'} \`${example}\`.`;
  });
}
