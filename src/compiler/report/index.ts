// Prints the result of `validate`. Each renderer is imported on demand, because a valid catalog needs none of them.
import { printJson } from '../../commands/program.ts';
import { pluralize } from '../../plan/wording.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { ValidationResult } from '../diagnostics/diagnostic.ts';

type Printer = (result: ValidationResult, tree: SourceTree) => Promise<void> | void;

/** The formats that `validate --format` accepts. */
export const VALIDATION_FORMATS = {
  async text(result, tree) {
    await printDiagnostics(result, tree, process.stdout);
    process.stdout.write(`${summarizeValidation(result)}\n`);
  },
  json: ({ ok, diagnostics, counts }) => printJson({ ok, diagnostics, counts }),
  github: async (result, tree) =>
    (await import('./github.ts')).printForGithub(result, tree, summarizeValidation(result)),
  sarif: async (result, tree) => printJson((await import('./sarif.ts')).sarifOf(result, tree)),
} satisfies Record<string, Printer>;

export async function printDiagnostics(
  { diagnostics }: ValidationResult,
  tree: SourceTree,
  stream: NodeJS.WritableStream,
): Promise<void> {
  if (diagnostics.length === 0) return;
  const { renderDiagnostics } = await import('../diagnostics/render.ts');
  stream.write(renderDiagnostics(diagnostics, tree, stream));
}

export function summarizeValidation({ ok, diagnostics, counts }: ValidationResult): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const problems = formatCounts({ error: errors, warning: diagnostics.length - errors });
  if (!ok) return `The catalog is not valid: ${problems}.`;
  return `The catalog is valid: ${formatCounts(counts) || 'no definitions yet'}${problems && `; ${problems}`}.`;
}

function formatCounts(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([noun, count]) => pluralize(count, noun)).join(', ');
}
