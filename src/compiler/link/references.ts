import type { Plan } from '../../plan/plan.ts';
import { folderOf, KINDS, type Kind, type Ref, refKey } from '../../plan/reference.ts';
import { listChoices } from '../../schema/messages.ts';
import type { Place, Reporter } from '../diagnostics/finding.ts';
import { didYouMean, MAX_SUGGESTIONS, type Suggestion } from '../diagnostics/suggestion.ts';

/** Reports the names that refer to nothing. */
export class ReferenceChecker {
  readonly #advice = new Map<string, Suggestion>();

  constructor(
    private readonly plan: Plan,
    private readonly unlisted: Set<Kind>,
    private readonly report: Reporter,
  ) {}

  /** `kinds` are those that the name could have been meant for. */
  check(ref: Ref, at: Place, kinds: readonly Kind[] = [ref.kind]): void {
    if (this.plan.find(ref) || this.unlisted.has(ref.kind)) return;
    const key = refKey(ref);
    if (!this.#advice.has(key) && this.#advice.size < MAX_SUGGESTIONS)
      this.#advice.set(key, this.#adviceFor(ref, kinds));
    this.report({
      code: 'unknown-reference',
      at,
      message: `There is no ${listChoices([...kinds])} \`${ref.name}\`.`,
      ...this.#advice.get(key),
    });
  }

  #adviceFor({ kind, name }: Ref, kinds: readonly Kind[]): Suggestion {
    const other = KINDS.find((one) => this.plan.find({ kind: one, name }));
    if (other) return { hint: `There is a ${other} of that name.` };
    if (name.includes('${{')) return { hint: 'What a step calls is fixed. To choose at run time, use `switch`.' };
    const stem = name.replace(/^.*\/|\.ya?ml$/g, '');
    const names = this.plan
      .definitions()
      .flatMap((definition) => (kinds.includes(definition.kind) ? definition.name : []));
    return { hint: `It would be defined by ${folderOf(kind)}/${stem}.yaml.`, ...didYouMean(stem, names) };
  }
}
