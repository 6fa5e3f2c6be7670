// The state of the "Propose a change" page: the edits made so far, and the server's preview of them.
import { useEffect, useState } from 'preact/hooks';
import { canonicalJson } from '../../expr/value.ts';
import type { Conflict, Edit, Preview, Proposal, SavedProposal } from '../../plan/proposal.ts';
import { type ApiError, apiPath, request } from '../api/client.ts';
import { useStoredDraft } from '../form/draft-storage.ts';

/** How long after the last keystroke the preview is requested. */
const DEBOUNCE_MS = 200;

interface StoredProposal extends Omit<Proposal, 'base'> {
  /** A save request that has not had a response yet. */
  sent?: Proposal;
  saved?: SavedProposal;
}

const EMPTY: StoredProposal = { edits: [], branch: '', message: '' };

/** The user's unsaved edits. There is at most one edit for each target: a field, a variable or the order of a list. */
export interface ProposalDraft extends StoredProposal {
  update(change: (latest: StoredProposal) => Partial<StoredProposal>): void;
  /** Returns the edit with the same target as `original`, or `original` itself if that target has not been edited. */
  current<T extends Edit>(original: T): T;
  /** Edits a target. An edit that restores the original content is dropped. */
  change<T extends Edit>(original: T, change: Partial<T>): void;
  /** Replaces the first edit of each pair by the second, unless the user has changed the first since. */
  replace(pairs: [old: Edit, next: Edit][]): void;
  drop(edit: Edit): void;
  discard(): void;
}

export const isSameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

const contentOf = (edit: Edit): string | string[] => ('order' in edit ? edit.order : edit.text);

/** Identifies what an edit changes. Two edits of the same field, variable or list have the same key. */
export function editTargetKey(edit: Edit): string {
  if ('variable' in edit) return JSON.stringify([edit.variable, edit.environment]);
  const part = 'order' in edit ? edit.order.toSorted() : [`${edit.step}.${edit.field}`, edit.to];
  return JSON.stringify([edit.kind, edit.name, part]);
}

export function useProposalDraft(): ProposalDraft {
  const [state = EMPTY, store] = useStoredDraft<StoredProposal>('proposal');
  const update: ProposalDraft['update'] = (change) => store((latest = EMPTY) => ({ ...latest, ...change(latest) }));
  const byTarget = (edits: Edit[]): Map<string, Edit> => new Map(edits.map((edit) => [editTargetKey(edit), edit]));
  const without = (edits: Edit[], old: Edit): Edit[] =>
    edits.filter((edit) => editTargetKey(edit) !== editTargetKey(old));
  const known = byTarget(state.edits);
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
        return { edits: [...byTarget(replaced).values()].filter((edit) => !isSameJson(contentOf(edit), edit.was)) };
      }),
    drop: (old) => update(({ edits }) => ({ edits: without(edits, old) })),
    discard: () => store(undefined),
  };
}

export interface PreviewState {
  /** The latest preview. It is kept while the next one loads. */
  preview?: Preview;
  /** The edits that the server could not apply. */
  rejected: [edit: Edit, message: string, conflict?: Conflict][];
  error?: ApiError;
  /** Whether the preview is for the edits as they are now. */
  isCurrent: boolean;
  retry(): void;
}

/**
 * Requests a preview whenever the edits change. If the server has merged an edit with a newer commit, the merged edit
 * replaces it in the draft, so that its field shows both changes.
 */
export function usePreview(base: string, { edits, sent, replace }: ProposalDraft): PreviewState {
  const body = JSON.stringify({ base, edits });
  const [state, setState] = useState<Omit<PreviewState, 'isCurrent' | 'retry'> & { body?: string }>({ rejected: [] });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (edits.length === 0) return setState({ body, rejected: [] });
    const controller = new AbortController();
    const timer = setTimeout(async () => {
      try {
        const response = await request(apiPath(['proposals', 'preview']), {
          method: 'POST',
          body,
          signal: controller.signal,
        });
        const preview: Preview = await response.json();
        setState({
          body,
          preview,
          rejected: preview.rejected.map((one) => [edits[one.edit] as Edit, one.message, one.conflict]),
        });
      } catch (error) {
        if (!controller.signal.aborted) setState({ body, rejected: [], error: error as ApiError });
      }
    }, DEBOUNCE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [body, attempt]);
  const isCurrent = state.body === body;
  // While a save is in progress the edits must stay as they were sent, so that later edits can be told apart from them.
  const merged = isCurrent && !sent ? state.preview?.merged : undefined;
  useEffect(() => {
    if (merged?.length) replace(merged.map(({ edit, result }) => [edits[edit] as Edit, result]));
  }, [merged]);
  return { ...state, isCurrent, retry: () => setAttempt(attempt + 1) };
}
