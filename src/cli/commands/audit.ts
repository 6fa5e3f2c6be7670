// `tenon audit`: lists the deprecated definitions that are still used, and the definitions that nothing uses.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { indentedTableLines } from '../../commands/render/table.ts';
import {
  auditDeprecated,
  auditUnused,
  type DeprecatedDefinition,
  type DeprecatedUse,
  type UnusedDefinition,
} from '../../review/audit.ts';
import { compileAllowingDeprecated } from '../allow-deprecated.ts';

const STATUS_TEXT: Record<DeprecatedUse['status'], string> = {
  error: 'fails validate',
  allowed: 'allowed for now',
  retired: 'deprecated itself',
};

const audit: CommandAction<object> = async ([topic], { json }) => {
  const compilation = await compileAllowingDeprecated({ json });
  const deprecated = topic === 'unused' ? undefined : auditDeprecated(compilation);
  const unused = topic === 'deprecated' ? undefined : auditUnused(compilation);
  if (json) printJson({ deprecated, unused });
  else {
    const blocks = [deprecated && deprecatedLines(deprecated), unused && unusedLines(unused)];
    process.stdout.write(`${blocks.flatMap((lines) => lines?.join('\n') ?? []).join('\n\n')}\n`);
  }
  return 0;
};
export default audit;

function deprecatedLines(found: DeprecatedDefinition[]): string[] {
  if (found.length === 0) return ['Nothing deprecated is still used.'];
  const lines = found.flatMap(({ kind, name, use, reason, callers }) => [
    ...indentedTableLines([[`${kind} ${name}${reason ? `: ${reason}` : ''}`]]),
    ...indentedTableLines(
      callers.map((caller) => [
        `${caller.kind} ${caller.name}`,
        `${caller.file}:${caller.line}`,
        STATUS_TEXT[caller.status],
      ]),
      4,
    ),
    ...(use ? [`    To move them: tenon migrate ${name} ${use}`] : []),
  ]);
  return ['Deprecated and still used', ...lines];
}

function unusedLines(found: UnusedDefinition[]): string[] {
  if (found.length === 0) return ['Nothing is unused.'];
  const rows = found.map(({ kind, name, file, deprecated, callers }) => {
    const calledOnlyBy =
      callers.length > 0 && `called only by ${callers.map((caller) => `${caller.kind} ${caller.name}`).join(', ')}`;
    return [`${kind} ${name}`, file, [deprecated && 'deprecated', calledOnlyBy].filter(Boolean).join('; ')];
  });
  return ['Not used by any active workflow or agent', ...indentedTableLines(rows)];
}
