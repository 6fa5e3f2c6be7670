// The terms for what one message of a conversation leaves for the next: the state, and what was said.
import type { Routine } from '../../../plan/definition.ts';
import { chatOf } from '../../../plan/definition.ts';
import { objectsIn, typeOfSchema } from '../../../types/index.ts';
import { type FlowBuilder, type WalkPosition, withNames } from './builder.ts';
import { withSchemaDefaults } from './expression.ts';
import type { FlowSource } from './node.ts';
import {
  ABSENT,
  fieldTerm,
  not,
  objectTerm,
  presentIf,
  refTo,
  stripSources,
  type Term,
  term,
  withSource,
} from './term.ts';

/** The term for the earlier messages, as `conversation.messages` and an agent with `history` read them. */
export const HISTORY = term('history');

/** The operation of a term that stands for a field of the state, or for those that are not declared, as it was stored. */
const STORED = 'stored';

/** The value of the name `conversation` in a routine with `chat`. */
export class ConversationTerm {
  readonly value: Term;
  readonly #stored = new Map<string, Term>();
  readonly #undeclared: Term | undefined;

  constructor(private readonly definition: Routine) {
    const { state } = chatOf(definition) ?? {};
    const objects = state === undefined ? [] : objectsIn(typeOfSchema(state, 'read'));
    const names = objects.flatMap((object) => (object.kind === 'object' ? [...object.fields.keys()] : []));
    // A field that is renamed loses what conversations have stored, so its name is part of its term.
    for (const name of names) this.#stored.set(name, term(STORED, [term(`field ${name}`)]));
    const isOpen = objects.some((object) => object.kind === 'object' && object.rest && object.rest.kind !== 'never');
    this.#undeclared = isOpen ? term(STORED, [term('any field')]) : undefined;
    const stored = this.#undeclared ?? objectTerm([...this.#stored]);
    this.value = objectTerm([
      ['id', term('conversation id')],
      ['messages', HISTORY],
      ['state', withSchemaDefaults(stored, state, this.#part('chat.state'))],
    ]);
  }

  /** Adds what `remember` computes to the stored fields. The next message reads them, so the terms may have cycles. */
  remember(builder: FlowBuilder, end: WalkPosition, result: Term): void {
    const remember = chatOf(this.definition)?.remember;
    const noReturn = builder.nodes
      .filter(({ kind, site }) => kind === 'return' && site.definition === this.definition)
      .map((node) => not(refTo(node)));
    const results = new Map(
      [...end.body.results].map(([id, found]) => [id, { ...found, value: presentIf(noReturn, found.value) }]),
    );
    const position = withNames({ ...end, body: { ...end.body, results } }, { result });
    const fields = withSource(this.#part('chat.remember'), builder.compute(position, remember));
    this.#undeclared?.args.push(fields);
    for (const [name, stored] of this.#stored) stored.args.push(fieldTerm(fields, name));
  }

  #part(part: string): FlowSource {
    return { kind: 'part', definition: this.definition, part };
  }
}

/** Whether a term stands for a part of the state that `remember` replaces. */
export function isRemembered({ op, args }: Term): boolean {
  return op === STORED && args.length > 1 && stripSources(args[1] as Term).op !== ABSENT.op;
}

/** Lists the data that a text is made from, without its fixed words, so that rewording the text changes nothing. */
export function dataIn(text: Term): Term[] {
  const found: Term[] = [];
  const seen = new Set([text]);
  for (const part of seen) {
    const { op, args } = stripSources(part);
    if (op.startsWith('=') || op.startsWith('parameter ')) continue;
    if (op === STORED || isFieldOfData(part) || (args.length === 0 && !/^(list|object )/.test(op))) found.push(part);
    else for (const arg of args) seen.add(arg);
  }
  return found;
}

/** Whether a term reads a field of something that is not computed from other terms, as `input.a.b` does. */
function isFieldOfData(value: Term): boolean {
  let inner = stripSources(value);
  if (!inner.op.startsWith('.')) return false;
  while (inner.op.startsWith('.')) inner = stripSources(inner.args[0] as Term);
  return inner.args.length === 0 || inner.op.endsWith('defaults');
}

/** Whether a value is computed from `run.user`. */
export function readsUser(value: Term): boolean {
  const seen = new Set([value]);
  for (const { op, args } of seen) {
    if (op === '.user' && stripSources(args[0] as Term).op === 'run') return true;
    for (const arg of args) seen.add(arg);
  }
  return false;
}
