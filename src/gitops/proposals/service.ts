// A proposal is a set of edits, made in the console or through the API, that is previewed and then committed to a new
// git branch for review.
import { IncrementalCache } from '../../compiler/reuse/memory.ts';
import {
  BRANCH_PREFIX,
  type Proposal,
  type ProposalBase,
  type SavedProposal,
  type StepList,
} from '../../plan/proposal.ts';
import type { Ref } from '../../plan/reference.ts';
import { shortId } from '../../runtime/deployment.ts';
import { Refusal } from '../../runtime/refusal.ts';
import { branchTip, commitToNewBranch, isBranchName, writeCommit } from '../../source/commit.ts';
import { type GitTree, gitTree } from '../../source/git-tree.ts';
import { resolveCommit, uncommittedFiles } from '../../source/repository.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { YamlEditor } from '../../yaml-edit/editor.ts';
import { applyEdits, definitionFileFinder, variablesOf } from './edits.ts';
import { type PreviewResult, previewEdits } from './preview.ts';
import { stepListsOf } from './steps.ts';

export type PreviewRequest = Pick<Proposal, 'base' | 'edits'>;

/**
 * Previews and saves proposals. They are based on HEAD, not on the working tree, so that the branch holds exactly the
 * change that was previewed.
 */
export class ProposalService {
  readonly #memory = new IncrementalCache();
  #tree: GitTree | undefined;

  constructor(private readonly root: string) {}

  async base(): Promise<ProposalBase> {
    const tree = await this.#headTree();
    return { commit: tree.commit, uncommitted: await uncommittedFiles(this.root), variables: variablesOf(tree) };
  }

  async steps({ kind, name }: Ref, base: string): Promise<{ file: string; lists: StepList[] }> {
    const tree = await this.#headTree(base);
    const file = definitionFileFinder(tree)({ kind, name });
    if (file === undefined)
      throw new Refusal(
        'unknown',
        `The last commit has no ${kind} ${name} of its own. Commit it first or, if it is a pack's, edit the pack.`,
      );
    return { file, lists: stepListsOf(new YamlEditor(tree).itemAt({ file, path: [] })) };
  }

  async preview({ base, edits }: PreviewRequest): Promise<PreviewResult> {
    return previewEdits(await this.#headTree(base), edits, this.#memory);
  }

  /** Commits a proposal to a new branch. A repeated request gets the same response, so a client can safely retry. */
  async save(proposal: Proposal, author: string): Promise<SavedProposal> {
    // The prefix keeps a proposal from taking the name of a branch that a server follows, or from hiding a tag.
    const name = BRANCH_PREFIX + proposal.branch;
    if (!(await isBranchName(this.root, name)))
      throw new Refusal('invalid', `Git does not take "${name}" as a branch's name. Try letters, digits and dashes.`);
    const commit = await this.#commit(proposal, name, author).catch(async (error) => {
      const earlier = await this.#findIdenticalCommit(proposal, name, author);
      if (earlier === undefined) throw error;
      return earlier;
    });
    return { branch: name, commit };
  }

  async #commit(proposal: Proposal, name: string, author: string): Promise<string> {
    const { base: parent, message } = proposal;
    const { changes, preview } = await this.preview(proposal);
    if (!preview.ok) {
      const error = preview.findings.find(({ severity }) => severity === 'error');
      const cause = preview.rejected[0]?.message ?? (error && `${error.file}:${error.line}: ${error.message}`);
      throw new Refusal(
        preview.rejected[0]?.conflict ? 'conflict' : 'invalid',
        `Nothing was saved. ${cause ?? 'The edits change nothing.'}`,
      );
    }
    return commitToNewBranch(this.root, { name, parent, changes, author, message });
  }

  /** Returns the branch's commit if the same proposal by the same author made it, even if HEAD has moved since. */
  async #findIdenticalCommit(
    { base: parent, edits, message }: Proposal,
    name: string,
    author: string,
  ): Promise<string | undefined> {
    const tip = await branchTip(this.root, name);
    if (tip?.parent !== parent) return undefined;
    const { changes, rejected } = applyEdits(await gitTree(this.root, parent), edits);
    if (rejected.length > 0) return undefined;
    const commit = await writeCommit(this.root, { name, parent, changes, author, message }, tip.date);
    return commit === tip.commit ? commit : undefined;
  }

  /**
   * Returns the tree of HEAD, and refuses if HEAD is not the `expected` commit. No other commit is ever read for a
   * client, so a token gives no access to the history or to other branches.
   */
  async #headTree(expected?: string): Promise<GitTree> {
    const commit = await resolveCommit(this.root, 'HEAD').catch(() => {
      throw new Refusal('conflict', 'A proposal is a branch, so the catalog must be committed to a git repository.');
    });
    if (expected !== undefined && expected !== commit)
      throw new Refusal('conflict', `HEAD is now at ${shortId(commit)}. Look at the change again on that commit.`);
    const tree = this.#tree?.commit === commit ? this.#tree : await gitTree(this.root, commit);
    if (!tree.read(SETTINGS_FILE))
      throw new Refusal(
        'conflict',
        `The last commit has no ${SETTINGS_FILE} in this folder. Commit the catalog first.`,
      );
    this.#tree = tree;
    return tree;
  }
}
