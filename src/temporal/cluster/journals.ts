import type { Outcome } from '../../engine/outcome.ts';
import { UserError } from '../../plan/user-error.ts';
import { digestOf } from '../desks.ts';
import type { Entry, Input, Journal } from '../protocol.ts';
import type { Shelves } from './shelves.ts';

const AT_ONCE = 16;

/** Keeps a part of a run's journal apart from its history, and gives the shelf's name. */
export async function shelvePart(shelves: Shelves, run: string, part: Entry[] | Outcome): Promise<string> {
  const name = `journal/${run}/${digestOf(JSON.stringify(part))}`;
  await shelves.put(name, () => part);
  return name;
}

export async function inputsOf(shelves: Shelves, journal: Journal): Promise<Input[]> {
  return withResults(shelves, await entriesOf(shelves, journal));
}

/** Fetches the results that lie on shelves. */
export async function withResults(shelves: Shelves, entries: Entry[]): Promise<Input[]> {
  const inputOf = async (entry: Entry): Promise<Input> =>
    entry.kind === 'shelved'
      ? {
          kind: 'answer',
          to: entry.to,
          outcome: await partOf<Outcome>(shelves, entry.shelf),
          at: entry.at,
          format: entry.format,
        }
      : entry;
  const inputs: Input[] = [];
  while (inputs.length < entries.length) {
    inputs.push(...(await Promise.all(entries.slice(inputs.length, inputs.length + AT_ONCE).map(inputOf))));
  }
  return inputs;
}

export async function shelvesOf(shelves: Shelves, journal: Journal): Promise<Set<string>> {
  const results = (await entriesOf(shelves, journal)).flatMap((entry) => (entry.kind === 'shelved' ? entry.shelf : []));
  return new Set([...results, ...journal.shelves]);
}

async function entriesOf(shelves: Shelves, journal: Journal): Promise<Entry[]> {
  const parts: Entry[][] = [];
  for (const name of journal.shelves) parts.push(await partOf(shelves, name));
  return [...parts, journal.inputs].flat();
}

async function partOf<T>(shelves: Shelves, name: string): Promise<T> {
  const part = await shelves.get<T>(name);
  if (!part) throw new UserError(`A part of the run's journal is no longer in Temporal: tenon/${name}.`);
  return part;
}
