import { folderOf, KINDS, type Kind, type Ref, refKey } from '../../plan/reference.ts';
import { listChoices } from '../../schema/messages.ts';
import { didYouMean, MAX_SUGGESTIONS, type Place, type Reporter, type Suggestion } from '../diagnostics/diagnostic.ts';

/** Reports each name that refers to no definition, with a suggestion for what was meant. */
export class ReferenceChecker {
  readonly #suggestions = new Map<string, Suggestion>();

  /** `defined` is by `refKey`. Names of the `unlisted` kinds are not reported, since their folders could not be read. */
  constructor(
    private readonly defined: ReadonlyMap<string, Ref>,
    private readonly unlisted: Kind[],
    private readonly report: Reporter,
  ) {}

  /** `kinds` lists the kinds of definition that are allowed at this place. */
  check(ref: Ref, at: Place, kinds: readonly Kind[] = [ref.kind]): void {
    const key = refKey(ref);
    if (this.defined.has(key) || this.unlisted.includes(ref.kind)) return;
    if (!this.#suggestions.has(key) && this.#suggestions.size < MAX_SUGGESTIONS)
      this.#suggestions.set(key, this.#suggest(ref, kinds));
    this.report({
      code: 'unknown-reference',
      at,
      message: `There is no ${listChoices([...kinds])} \`${ref.name}\`.`,
      ...this.#suggestions.get(key),
    });
  }

  #suggest({ kind, name }: Ref, kinds: readonly Kind[]): Suggestion {
    const otherKind = KINDS.find((other) => this.defined.has(refKey({ kind: other, name })));
    if (otherKind) return { hint: `There is a ${otherKind} of that name.` };
    if (name.includes('${{')) return { hint: 'What a step calls is fixed. To choose at run time, use `switch`.' };
    const stem = name.replace(/^.*\/|\.ya?ml$/g, '');
    const names = [...this.defined.values()].flatMap((other) => (kinds.includes(other.kind) ? other.name : []));
    return { hint: `It would be defined by ${folderOf(kind)}/${stem}.yaml.`, ...didYouMean(stem, names) };
  }
}
