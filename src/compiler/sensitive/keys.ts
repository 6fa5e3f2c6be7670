import { webhooksOf } from '../../plan/trigger.ts';
import { taintInWebhook } from '../../sensitive/routine.ts';
import { findMark } from '../../sensitive/schema-marks.ts';
import { SENSITIVE_KEYWORD } from '../../sensitive/subschemas.ts';
import { computedFrom } from '../../sensitive/taint.ts';
import { childPlace, keyPlace } from '../diagnostics/finding.ts';
import type { CatalogRule } from '../draft.ts';

/** A run's key is never masked, and `run.key` may go anywhere. */
export const checkRunKeys: CatalogRule = ({ plan, origins }, report) => {
  for (const workflow of plan.definitions()) {
    if (workflow.kind !== 'workflow') continue;
    for (const hook of webhooksOf(workflow)) {
      if (!hook.key || hook.send !== undefined) continue;
      const source = findMark(computedFrom(taintInWebhook(workflow, hook, hook.key)));
      if (!source) continue;
      const mark = keyPlace(childPlace(origins.ofSensitiveMark(source.origin.schema), SENSITIVE_KEYWORD));
      report({
        code: 'sensitive-leak',
        at: origins.of(hook.key),
        message: "Sensitive data reaches the run's key, which is shown to all who can list runs.",
        related: [{ at: mark, message: 'It is marked sensitive here.' }],
        hint: 'Make the key from an id, or wrap the value in `reveal(…)`.',
      });
    }
  }
};
