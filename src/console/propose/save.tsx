import type { VNode } from 'preact';
import { BRANCH_PREFIX, type Proposal, type SavedProposal } from '../../plan/proposal.ts';
import { type ApiError, apiPath, post } from '../api/client.ts';
import { useAsyncAction } from '../api/hooks.ts';
import { Notice } from '../components/status.tsx';
import { TextWithCode } from '../components/text.tsx';
import { isSameJson, type ProposalDraft } from './draft.ts';

/** The form that commits a proposal's edits to a new branch. A save that got no response can safely be sent again. */
export function SaveForm({ draft, base, isReady }: { draft: ProposalDraft; base: string; isReady: boolean }): VNode {
  const { edits, message, branch, sent, update } = draft;
  const { busy, error, run } = useAsyncAction();

  async function save(proposal: Proposal): Promise<void> {
    update(() => ({ sent: proposal, saved: undefined }));
    const saved = await post<SavedProposal>(apiPath(['proposals']), proposal).catch((failure: ApiError) => {
      // `sent` stays if an earlier attempt may have been saved. A stopping server, for example, has not checked that.
      if (failure.code === 'invalid' || failure.code === 'conflict' || (!sent && !failure.isUncertain))
        update(() => ({ sent: undefined }));
      throw failure;
    });
    // Anything typed since the request was sent is not on the branch, so it stays in the draft.
    update((latest) => ({
      edits: latest.edits.filter((edit) => !proposal.edits.some((sentEdit) => isSameJson(sentEdit, edit))),
      message: latest.message === proposal.message ? '' : latest.message,
      branch: latest.branch === proposal.branch ? '' : latest.branch,
      sent: undefined,
      saved,
    }));
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    run(() => save({ base, edits, branch, message }));
  }

  const inputProps = (name: 'message' | 'branch') => ({
    value: draft[name],
    required: true,
    autocomplete: 'off',
    onInput: (event: Event) => update(() => ({ [name]: (event.target as HTMLInputElement).value })),
  });
  return (
    <form class="stack edit-save" onSubmit={submit}>
      <label class="field">
        <span class="name">Commit message</span>
        <input {...inputProps('message')} placeholder="What changes, and why" />
      </label>
      <label class="field">
        <span class="name">Branch</span>
        <span class="edit-branch">
          <code>{BRANCH_PREFIX}</code>
          <input {...inputProps('branch')} maxLength={100} autocapitalize="off" spellcheck={false} />
        </span>
      </label>
      {sent && !busy ? (
        <Notice tone="waiting">
          {error?.message} It is not known whether <code>{BRANCH_PREFIX + sent.branch}</code> was saved. Sending the
          same change again makes no second branch.{' '}
          <button type="button" class="small" onClick={() => run(() => save(sent))}>
            Send again
          </button>
        </Notice>
      ) : (
        error && (
          <Notice tone="failed">
            <TextWithCode text={error.message} />
          </Notice>
        )
      )}
      <button type="submit" class="primary" disabled={!isReady || sent !== undefined}>
        {busy ? 'Saving…' : 'Save to a new branch'}
      </button>
    </form>
  );
}
