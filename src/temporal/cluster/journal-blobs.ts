import type { Outcome } from '../../engine/outcome.ts';
import { UserError } from '../../plan/user-error.ts';
import type { JournalEntry, JournalInput, RunJournal } from '../protocol.ts';
import { hashForId } from '../workflow-ids.ts';
import type { BlobStore } from './blob-store.ts';

const FETCH_BATCH_SIZE = 16;

/** Keeps a part of a run's journal apart from its history, and gives the shelf's name. */
export async function storeJournalPart(
  shelves: BlobStore,
  run: string,
  part: JournalEntry[] | Outcome,
): Promise<string> {
  const name = `journal/${run}/${hashForId(JSON.stringify(part))}`;
  await shelves.put(name, () => part);
  return name;
}

export async function loadJournal(shelves: BlobStore, journal: RunJournal): Promise<JournalInput[]> {
  return loadStoredResults(shelves, await loadEntries(shelves, journal));
}

/** Fetches the results that lie on shelves. */
export async function loadStoredResults(shelves: BlobStore, entries: JournalEntry[]): Promise<JournalInput[]> {
  const inputOf = async (entry: JournalEntry): Promise<JournalInput> =>
    entry.kind === 'shelved'
      ? {
          kind: 'answer',
          to: entry.to,
          outcome: await loadPart<Outcome>(shelves, entry.shelf),
          at: entry.at,
          format: entry.format,
        }
      : entry;
  const inputs: JournalInput[] = [];
  while (inputs.length < entries.length) {
    inputs.push(...(await Promise.all(entries.slice(inputs.length, inputs.length + FETCH_BATCH_SIZE).map(inputOf))));
  }
  return inputs;
}

export async function journalBlobNames(shelves: BlobStore, journal: RunJournal): Promise<Set<string>> {
  const results = (await loadEntries(shelves, journal)).flatMap((entry) =>
    entry.kind === 'shelved' ? entry.shelf : [],
  );
  return new Set([...results, ...journal.shelves]);
}

async function loadEntries(shelves: BlobStore, journal: RunJournal): Promise<JournalEntry[]> {
  const parts: JournalEntry[][] = [];
  for (const name of journal.shelves) parts.push(await loadPart(shelves, name));
  return [...parts, journal.inputs].flat();
}

async function loadPart<T>(shelves: BlobStore, name: string): Promise<T> {
  const part = await shelves.get<T>(name);
  if (!part) throw new UserError(`A part of the run's journal is no longer in Temporal: tenon/${name}.`);
  return part;
}
