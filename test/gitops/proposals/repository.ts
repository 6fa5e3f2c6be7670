import { join } from 'node:path';
import { folder, git } from '../../support/command.ts';

export const ORDER = `input:
  type: object
  required: [amount]
  properties:
    amount: { type: number }
steps:
  # Large orders need a second look.
  - id: review
    if: input.amount > vars.limit
    approval: { message: Go on? }

  # Ten percent.
  - id: tax
    value: \${{ input.amount / 10 }}

  - id: total
    value: \${{ input.amount + steps.tax }}
`;

/** A repository with the catalog in a subfolder. */
export function repository() {
  const top = folder({
    'README.md': 'Hello\n',
    'büro/agents/tenon.yaml': 'vars:\n  limit: 100 # euros\n',
    'büro/agents/workflows/order.yaml': ORDER,
  });
  git(top, 'init');
  git(top, 'add', '.');
  git(top, 'commit', '-m', 'Start');
  return { top, root: join(top, 'büro/agents') };
}
