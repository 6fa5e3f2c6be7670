import { useEffect, useState } from 'preact/hooks';
import { canonicalJson } from '../../expr/value.ts';
import type { Conflict, Edit, Preview, Proposal, SavedProposal } from '../../plan/proposal.ts';
import { type ApiError, apiPath, request } from '../api/client.ts';
import { useStoredDraft } from '../form/draft-storage.ts';

/** How long after the last key the server is asked. */
const DEBOUNCE_MS = 200;

interface StoredProposal extends Omit<Proposal, 'base'> {
  /** A save that has had no reply. */
  sent?: Proposal;
  saved?: SavedProposal;
}

const EMPTY: StoredProposal = { edits: [], branch: '', message: '' };

/** All that has been typed, with at most one edit for each thing that can be edited. */
export interface ProposalDraft extends StoredProposal {
  update(change: (latest: StoredProposal) => Partial<StoredProposal>): void;
  /** The edit of the same thing as this one, or else this one. */
  current<T extends Edit>(original: T): T;
  /** An edit that restores the original is dropped. */
  change<T extends Edit>(original: T, change: Partial<T>): void;
  /** Puts the second edit of each pair in the place of the first, unless that has been changed since. */
  replace(pairs: [old: Edit, next: Edit][]): void;
  drop(edit: Edit): void;
  discard(): void;
}

export const isSameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

const contentOf = (edit: Edit): string | string[] => ('order' in edit ? edit.order : edit.text);

export function editTargetKey(edit: Edit): string {
  if ('variable' in edit) return JSON.stringify([edit.variable, edit.environment]);
  const part = 'order' in edit ? edit.order.toSorted() : [`${edit.step}.${edit.field}`, edit.to];
  return JSON.stringify([edit.kind, edit.name, part]);
}

export function useProposalDraft(): ProposalDraft {
  const [state = EMPTY, keep] = useStoredDraft<StoredProposal>('proposal');
  const update: ProposalDraft['update'] = (change) => keep((latest = EMPTY) => ({ ...latest, ...change(latest) }));
  const bySubject = (edits: Edit[]): Map<string, Edit> => new Map(edits.map((edit) => [editTargetKey(edit), edit]));
  const without = (edits: Edit[], old: Edit): Edit[] =>
    edits.filter((edit) => editTargetKey(edit) !== editTargetKey(old));
  const known = bySubject(state.edits);
  const current: ProposalDraft['current'] = (original) =>
    (known.get(editTargetKey(original)) as typeof original) ?? original;
  return {
    ...state,
    update,
    current,
    change(original, change) {
      // The server compares `was` with the latest commit, to see what others have changed meanwhile.
      const edit = { was: contentOf(original), ...current(original), ...change };
      const added = isSameJson(contentOf(edit), contentOf(original)) ? [] : [edit];
      update(({ edits }) => ({ edits: [...without(edits, original), ...added] }));
    },
    replace: (pairs) =>
      update(({ edits }) => {
        const replaced = edits.map((edit) => pairs.find(([old]) => isSameJson(old, edit))?.[1] ?? edit);
        return { edits: [...bySubject(replaced).values()].filter((edit) => !isSameJson(contentOf(edit), edit.was)) };
      }),
    drop: (old) => update(({ edits }) => ({ edits: without(edits, old) })),
    discard: () => keep(undefined),
  };
}

export interface PreviewState {
  /** The latest, which stays while the next is on its way. */
  preview?: Preview;
  /** The edits that it could not make. */
  rejected: [edit: Edit, message: string, conflict?: Conflict][];
  error?: ApiError;
  isCurrent: boolean;
  retry(): void;
}

/** An edit that the server has merged with a newer commit is replaced, so that its field shows both changes. */
export function usePreview(base: string, { edits, sent, replace }: ProposalDraft): PreviewState {
  const body = JSON.stringify({ base, edits });
  const [state, setState] = useState<Omit<PreviewState, 'isCurrent' | 'retry'> & { body?: string }>({ rejected: [] });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (edits.length === 0) return setState({ body, rejected: [] });
    const left = new AbortController();
    const timer = setTimeout(async () => {
      try {
        const response = await request(apiPath(['proposals', 'preview']), {
          method: 'POST',
          body,
          signal: left.signal,
        });
        const preview: Preview = await response.json();
        setState({
          body,
          preview,
          rejected: preview.rejected.map((one) => [edits[one.edit] as Edit, one.message, one.conflict]),
        });
      } catch (error) {
        if (!left.signal.aborted) setState({ body, rejected: [], error: error as ApiError });
      }
    }, DEBOUNCE_MS);
    return () => {
      clearTimeout(timer);
      left.abort();
    };
  }, [body, attempt]);
  const isCurrent = state.body === body;
  // Until a save has its reply, the edits must stay as they were sent, to be told from later ones.
  const merged = isCurrent && !sent ? state.preview?.merged : undefined;
  useEffect(() => {
    if (merged?.length) replace(merged.map(({ edit, result }) => [edits[edit] as Edit, result]));
  }, [merged]);
  return { ...state, isCurrent, retry: () => setAttempt(attempt + 1) };
}
