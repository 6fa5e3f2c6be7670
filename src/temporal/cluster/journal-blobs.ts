// Stores the older parts of a run's journal, and its large results, as blobs outside the run's history. In stored data
// a blob is called a `shelf`, and an entry of kind `shelved` refers to a result in a blob.
import type { Outcome } from '../../engine/outcome.ts';
import { UserError } from '../../plan/user-error.ts';
import type { JournalEntry, JournalInput, RunJournal } from '../protocol.ts';
import { hashForId } from '../workflow-ids.ts';
import type { BlobStore } from './blob-store.ts';

const FETCH_BATCH_SIZE = 16;

export const journalBlobPrefix = (run: string): string => `journal/${run}/`;

/** Stores some journal entries or one result, and returns the blob's name. */
export async function storeJournalPart(blobs: BlobStore, run: string, part: JournalEntry[] | Outcome): Promise<string> {
  const name = journalBlobPrefix(run) + hashForId(JSON.stringify(part));
  await blobs.put(name, () => part);
  return name;
}

export async function loadJournal(blobs: BlobStore, journal: RunJournal): Promise<JournalInput[]> {
  return loadStoredResults(blobs, await loadEntries(blobs, journal));
}

/** Replaces each entry that refers to a blob with the result that the blob holds. */
export async function loadStoredResults(blobs: BlobStore, entries: JournalEntry[]): Promise<JournalInput[]> {
  const inputOf = async (entry: JournalEntry): Promise<JournalInput> =>
    entry.kind === 'shelved'
      ? {
          kind: 'answer',
          to: entry.to,
          outcome: await loadPart<Outcome>(blobs, entry.shelf),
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

export async function journalBlobNames(blobs: BlobStore, journal: RunJournal): Promise<Set<string>> {
  const results = (await loadEntries(blobs, journal)).flatMap((entry) => (entry.kind === 'shelved' ? entry.shelf : []));
  return new Set([...results, ...journal.shelves]);
}

async function loadEntries(blobs: BlobStore, journal: RunJournal): Promise<JournalEntry[]> {
  const parts: JournalEntry[][] = [];
  for (const name of journal.shelves) parts.push(await loadPart(blobs, name));
  return [...parts, journal.inputs].flat();
}

async function loadPart<T>(blobs: BlobStore, name: string): Promise<T> {
  const part = await blobs.get<T>(name);
  if (!part) throw new UserError(`A part of the run's journal is no longer in Temporal: tenon/${name}.`);
  return part;
}
