import { type Expr, visitExpr } from '../../expr/tree.ts';
import { membersOf, type Type } from '../../types/index.ts';
import type { CatalogContext } from './context.ts';

/** Its type, or the names in it. */
type RootNames = Type | { has(name: string): boolean };

const BARE_PATH = /^(input|steps|vars|event)\.([\p{L}\p{Nd}_]+)(\??\.[\p{L}\p{Nd}_]+)*$/u;

/** `to: input.email` is text, and would be sent as such. A name that the root lacks, as in `input.csv`, is left be. */
export function reportBarePaths(
  { origins, report }: CatalogContext,
  expr: Expr,
  roots: Record<string, RootNames>,
): void {
  visitExpr(expr, (node) => {
    const [text, root, name] =
      (node.t === 'literal' && typeof node.value === 'string' && BARE_PATH.exec(node.value)) || [];
    if (!root || !name || !declares(roots[root], name) || origins.of(node).span) return;
    report({
      code: 'invalid-expression',
      at: origins.of(origins.markRejected(node)),
      message: `Without \`\${{ }}\` this is the plain text "${text}".`,
      hint: `Write \`\${{ ${text} }}\`. If the text is meant, write \`\${{ '${text}' }}\`.`,
    });
  });
}

function declares(root: RootNames | undefined, name: string): boolean {
  if (!root) return false;
  if ('has' in root) return root.has(name);
  return membersOf(root).some((member) => member.kind === 'object' && member.fields.has(name));
}
