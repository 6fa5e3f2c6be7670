// `tenon diff`: compares two versions of the catalog, and prints what the change does, breaks and newly permits.
import { type GlobalOptions, printJson } from '../../commands/program.ts';
import { printMessage } from '../../commands/render/terminal.ts';
import { diffCatalog, toDiffResult } from '../../library/diff.ts';
import { UserError } from '../../plan/user-error.ts';
import type { DiffSides } from '../../review/diff/index.ts';
import { type DiffReport, FAIL_CONDITIONS, type FailCondition } from '../../review/diff/report.ts';
import type { CommitRange } from '../../source/range.ts';
import { requireValid } from '../catalog.ts';
import type { EvaluationOptions } from './eval.ts';

interface Options extends GlobalOptions, EvaluationOptions {
  format?: 'text' | 'json' | 'markdown';
  sql?: boolean;
  failOn?: FailCondition[];
  replay?: boolean;
  state?: string;
  runs?: string;
  eval?: boolean;
  trustModels?: boolean;
}

const FAIL_ON_REASONS: Record<FailCondition, string> = {
  breaking: 'the change is breaking',
  risk: 'the change has a risk',
  regression: 'a score is worse, or a case could not be evaluated',
};

export default async function diff([baseRef, headRef]: string[], options: Options): Promise<number> {
  const output = chooseFormat(options);
  if (options.replay ? options.sql : (options.state ?? options.runs) !== undefined) {
    throw new UserError(options.replay ? '--sql has no place for --replay.' : '--state and --runs need --replay.');
  }
  checkEvaluationOptions(options);
  const { report, sides, range } = await diffCatalog(process.cwd(), { base: baseRef, head: headRef });
  if (options.replay) report.replay = await (await import('./diff-replay.ts')).replayForDiff(sides, options);
  if (options.eval) {
    const { evaluateForDiff } = await import('./diff-eval.ts');
    Object.assign(report, await evaluateForDiff(sides, report, options));
  }
  await PRINTERS[output](report, sides, range);

  const failed = [...new Set(options.failOn)].filter((condition) => FAIL_CONDITIONS[condition](report));
  for (const condition of failed)
    printMessage(`Failed, as --fail-on ${condition} asks: ${FAIL_ON_REASONS[condition]}.`);
  return report.ok && failed.length === 0 ? 0 : 1;
}

function checkEvaluationOptions(options: Options): void {
  if (options.eval && options.sql) throw new UserError('--sql has no place for --eval.');
  const given = {
    '--fail-on regression': options.failOn?.includes('regression'),
    '--trust-models': options.trustModels,
    '--env': options.env !== undefined,
    '--max-cost': options.maxCost !== undefined,
    '--no-cache': !options.cache,
    '--concurrency': options.concurrency !== undefined,
  };
  const [stray] = Object.entries(given).find(([, isGiven]) => isGiven) ?? [];
  if (stray && !options.eval) throw new UserError(`${stray} needs --eval.`);
}

const PRINTERS = {
  json: (report, _sides, range) => printJson(toDiffResult({ report, range })),
  async text(report, _sides, { caption }) {
    const { toText } = await import('../../review/diff/render/text.ts');
    process.stdout.write(toText(report, caption, process.stdout));
  },
  async markdown(report, sides, { caption }) {
    const { toMarkdown } = await import('../../review/diff/render/markdown.ts');
    process.stdout.write(toMarkdown(report, sides, caption));
  },
  async sql(_report, sides) {
    await requireValid(sides.head, sides.head.tree, {});
    const { snapshotStatements } = await import('../../review/diff/sql.ts');
    process.stdout.write(
      snapshotStatements(sides)
        .map((statement) => `${statement}\n`)
        .join(''),
    );
  },
} satisfies Record<string, (report: DiffReport, sides: DiffSides, range: CommitRange) => Promise<void> | void>;

function chooseFormat({ json, sql, format }: Options): keyof typeof PRINTERS {
  const requested = [...new Set([json && 'json', sql && 'sql', format] as const)].filter(
    (name) => typeof name === 'string',
  );
  if (requested.length > 1) throw new UserError(`Choose one kind of output, not ${requested.join(' and ')}.`);
  return requested[0] ?? 'text';
}
