// A proposal is a set of edits, made in the console or through the API, that is previewed and then committed to a new
// git branch for review.

import type { Diagnostic } from '../../compiler/index.ts';
import { IncrementalCache, parseYaml, parseYamlDocument } from '../../compiler/index.ts';
import {
  BRANCH_PREFIX,
  type Edit,
  type Preview,
  type Proposal,
  type ProposalBase,
  type ProposalDiagnostic,
  type SavedProposal,
  type StepList,
} from '../../plan/proposal.ts';
import type { Ref } from '../../plan/reference.ts';
import { compareSides, compileSides } from '../../review/diff/index.ts';
import { reportHeadline, reportSections } from '../../review/diff/render/sections.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { type FileChange, showChange, withChanges } from '../../source/changes.ts';
import { branchTip, commitToNewBranch, isBranchName, writeCommit } from '../../source/commit.ts';
import { type GitTree, gitTree } from '../../source/git-tree.ts';
import { resolveCommit, uncommittedFiles } from '../../source/repository.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { YamlEditor } from '../../yaml-edit/editor.ts';
import { toYamlItem } from '../../yaml-edit/item.ts';
import { applyEdits, definitionFileFinder, variablesOf } from './edits.ts';
import { allYamlSteps, stepListsOf } from './steps.ts';

export type PreviewRequest = Pick<Proposal, 'base' | 'edits'>;

/**
 * Previews and saves proposals. They are based on HEAD, not on the working tree, so that the branch holds exactly the
 * change that was previewed.
 */
export class ProposalService {
  readonly #cache = new IncrementalCache();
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
    return previewEdits(await this.#headTree(base), edits, this.#cache);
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
      const reason = preview.rejected[0]?.message ?? (error && `${error.file}:${error.line}: ${error.message}`);
      throw new Refusal(
        preview.rejected[0]?.conflict ? 'conflict' : 'invalid',
        `Nothing was saved. ${reason ?? 'The edits change nothing.'}`,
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
      throw new Refusal(
        'conflict',
        `HEAD is now at ${shortReleaseId(commit)}. Look at the change again on that commit.`,
      );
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

export interface PreviewResult {
  changes: FileChange[];
  preview: Preview;
}

/** Applies edits in memory, and returns what `validate` and `diff` would report for the result. */
async function previewEdits(base: SourceTree, edits: Edit[], cache: IncrementalCache): Promise<PreviewResult> {
  const { changes, rejected, merged } = applyEdits(base, edits);
  const sides = await compileSides(base, withChanges(base, changes), cache);
  const report = compareSides(sides);
  const locators = new Map(changes.map(({ path, after }) => [path, stepLocator(after)]));
  const diagnostics = sides.head.diagnostics
    .filter(({ severity, file }) => severity === 'error' || locators.has(file))
    .map((diagnostic): ProposalDiagnostic => {
      const { severity, code, message, hint, file, line } = diagnostic;
      return { severity, code, message, hint, file, line, step: locators.get(file)?.(diagnostic) };
    });
  const sections = reportSections({ ...report, diagnostics: [] }).map(({ title, entries }) => ({
    title,
    entries: entries.map(({ text, lines = [] }) => ({ text, lines: lines.map((line) => `${line.sign} ${line.text}`) })),
  }));
  const files = changes.map((change) => ({ path: change.path, patch: showChange(change) }));
  const ok = report.ok && rejected.length === 0 && changes.length > 0;
  return {
    changes,
    preview: { ok, rejected, merged, findings: diagnostics, verdict: reportHeadline(report), sections, files },
  };
}

/** Returns a function that finds the id of the innermost step at a diagnostic's position. */
function stepLocator(source: string): (diagnostic: Diagnostic) => string | undefined {
  const text = source.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const steps = allYamlSteps(toYamlItem(parseYaml(text).value ?? null, parseYamlDocument(text).contents ?? undefined));
  const lineStarts = [...text.matchAll(/^|(?<=\n)/g)].map(({ index }) => index);
  return ({ line, column }) => {
    const offset = (lineStarts[line - 1] ?? 0) + column - 1;
    return steps.findLast(({ item: { node } }) => node && node.range[0] <= offset && offset < node.range[1])?.id;
  };
}
