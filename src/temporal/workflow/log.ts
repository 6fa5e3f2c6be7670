import type { RunHead } from '../../runtime/store/runs.ts';
import type { Cursor, Entry, Journal, JournalPage, Progress, RunStart } from '../protocol.ts';
import { lengthy, local } from './chores.ts';

/** In characters, each of which takes at most three bytes. */
const PAGE = 300_000;

/** A run's journal, and the workflow's line to the interpreter that is fed from it. */
export class Log {
  readonly head: RunHead;
  journal: Journal;
  cursor: Cursor | null;
  readonly #base: number;
  #isFirst = true;

  constructor(start: RunStart) {
    const { shelves = [], shelved = 0, cursor = null } = 'cursor' in start ? start : {};
    this.head = start.head;
    this.journal = { shelves, shelved, inputs: [] };
    this.cursor = cursor;
    this.#base = shelved;
  }

  async advance(inputs: Entry[], wantsCalls: boolean): Promise<Progress> {
    const request = {
      head: this.head,
      cursor: this.cursor,
      base: this.#base,
      isFirst: this.#isFirst,
      wantsCalls,
      inputs,
    };
    const progress =
      (await local['tenon:advance'](request)) ?? (await local['tenon:advance']({ ...request, past: this.journal }));
    this.append(inputs, progress as Progress);
    return progress as Progress;
  }

  append(inputs: Entry[], { cursor }: Progress): void {
    // The interpreter says when the format changes, so that a history of an earlier version replays as it was.
    const { format } = cursor;
    const mark = format === this.cursor?.format ? undefined : { format };
    for (const [place, input] of inputs.entries())
      this.journal.inputs.push(mark && place === 0 ? { ...input, ...mark } : input);
    this.cursor = cursor;
    this.#isFirst = false;
  }

  /** The inputs from the one at `from` on, as many as fit a payload. */
  page(from: number): JournalPage {
    const { shelved, inputs } = this.journal;
    const rest = inputs.slice(Math.max(0, from - shelved));
    const count = Math.max(1, fitting(rest));
    return { ...this.journal, inputs: rest.slice(0, count), isCut: count < rest.length };
  }

  async shelve(): Promise<void> {
    const { shelves, shelved, inputs } = this.journal;
    if (inputs.length === 0) return;
    const shelf = await local['tenon:shelve'](this.head.id, inputs);
    this.journal = { shelves: [...shelves, shelf], shelved: shelved + inputs.length, inputs: [] };
  }

  /** Makes the journal fit into the run's result. Its shelves then last as long as the namespace keeps the run. */
  async close(): Promise<Journal> {
    if (fitting(this.journal.inputs) < this.journal.inputs.length) await this.shelve();
    const { shelves, inputs } = this.journal;
    if (shelves.length > 0 || inputs.some(({ kind }) => kind === 'shelved')) await lengthy['tenon:clear'](this.journal);
    return this.journal;
  }
}

function fitting(inputs: Entry[]): number {
  let size = 0;
  const excess = inputs.findIndex((input) => {
    size += JSON.stringify(input).length;
    return size > PAGE;
  });
  return excess < 0 ? inputs.length : excess;
}
