// A run's journal inside its workflow. The stored property `shelves` names the blobs that hold the older inputs, and
// `shelved` counts those inputs.
import type { RunHeader } from '../../runtime/core/run-record.ts';
import type {
  AdvanceResponse,
  JournalEntry,
  JournalPage,
  ReplayCursor,
  RunJournal,
  RunWorkflowInput,
} from '../protocol.ts';
import { localActivities, longActivities } from './activities.ts';

/** The size of a journal page in characters, each of which takes at most three bytes. */
const PAGE_CHARACTERS = 300_000;

/** Records each input of a run as it sends that input to the interpreter in the worker. */
export class WorkflowJournal {
  readonly head: RunHeader;
  journal: RunJournal;
  cursor: ReplayCursor | null;
  readonly #earlierInputCount: number;
  #isFirstRequest = true;

  constructor(start: RunWorkflowInput) {
    const { shelves = [], shelved = 0, cursor = null } = 'cursor' in start ? start : {};
    this.head = start.head;
    this.journal = { shelves, shelved, inputs: [] };
    this.cursor = cursor;
    this.#earlierInputCount = shelved;
  }

  async advance(inputs: JournalEntry[], wantsCalls: boolean): Promise<AdvanceResponse> {
    const request = {
      head: this.head,
      cursor: this.cursor,
      base: this.#earlierInputCount,
      isFirst: this.#isFirstRequest,
      wantsCalls,
      inputs,
    };
    const response =
      (await localActivities['tenon:advance'](request)) ??
      (await localActivities['tenon:advance']({ ...request, past: this.journal }));
    this.append(inputs, response as AdvanceResponse);
    return response as AdvanceResponse;
  }

  append(inputs: JournalEntry[], { cursor }: AdvanceResponse): void {
    // The interpreter decides when the format changes, so that a history from an earlier version replays unchanged.
    const { format } = cursor;
    const formatMark = format === this.cursor?.format ? undefined : { format };
    for (const [index, input] of inputs.entries())
      this.journal.inputs.push(formatMark && index === 0 ? { ...input, ...formatMark } : input);
    this.cursor = cursor;
    this.#isFirstRequest = false;
  }

  /** Returns as many inputs as fit in a payload, beginning at index `from`. */
  page(from: number): JournalPage {
    const { shelved, inputs } = this.journal;
    const rest = inputs.slice(Math.max(0, from - shelved));
    const count = Math.max(1, countFittingPage(rest));
    return { ...this.journal, inputs: rest.slice(0, count), isCut: count < rest.length };
  }

  async moveToBlob(): Promise<void> {
    const { shelves, shelved, inputs } = this.journal;
    if (inputs.length === 0) return;
    const blobName = await localActivities['tenon:shelve'](this.head.id, inputs);
    this.journal = { shelves: [...shelves, blobName], shelved: shelved + inputs.length, inputs: [] };
  }

  /** Makes the journal fit in the run's result. Its blobs then last as long as the namespace retains the run. */
  async close(): Promise<RunJournal> {
    if (countFittingPage(this.journal.inputs) < this.journal.inputs.length) await this.moveToBlob();
    const { shelves, inputs } = this.journal;
    if (shelves.length > 0 || inputs.some(({ kind }) => kind === 'shelved'))
      await longActivities['tenon:clear'](this.journal);
    return this.journal;
  }
}

function countFittingPage(inputs: JournalEntry[]): number {
  let size = 0;
  const excess = inputs.findIndex((input) => {
    size += JSON.stringify(input).length;
    return size > PAGE_CHARACTERS;
  });
  return excess < 0 ? inputs.length : excess;
}
