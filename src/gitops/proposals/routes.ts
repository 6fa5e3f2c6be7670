import { BRANCH_PREFIX, type Proposal, type SavedProposal } from '../../plan/proposal.ts';
import type { Kind } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { requireFit } from '../../runtime/admission.ts';
import { Refusal } from '../../runtime/refusal.ts';
import type { Route } from '../../server/route.ts';
import { KIND } from '../../server/shapes/run.ts';
import { about, closed, listOf, object, TEXT } from '../../server/shapes/schema.ts';
import type { Draft, ProposalDesk } from './desk.ts';
import { BASE, COMMIT, EDITS, PREVIEW, STEP_LIST } from './shapes.ts';

/** For `serve --watch`. The compiler is loaded only once one of them is called. */
export function proposalRoutes(root: string): Route[] {
  let opened: Promise<ProposalDesk> | undefined;
  async function atDesk<T>(work: (desk: ProposalDesk) => Promise<T>): Promise<T> {
    opened ??= import('./desk.ts').then(({ ProposalDesk }) => new ProposalDesk(root));
    return work(await opened).catch((error) => {
      // The request was sound, and it is the repository that needs mending.
      throw error instanceof UserError && !(error instanceof Refusal) ? new Refusal('conflict', error.message) : error;
    });
  }

  const base: Route = {
    id: 'getProposalBase',
    method: 'GET',
    path: '/api/proposals/base',
    summary: 'The commit that a change is proposed on, and its variables',
    needs: 'propose',
    query: {},
    replies: { 200: { description: 'HEAD.', schema: BASE } },
    refusals: ['conflict'],
    handle: () => atDesk((desk) => desk.base()),
  };

  const steps: Route = {
    id: 'getEditableSteps',
    method: 'GET',
    path: '/api/proposals/base/{commit}/{kind}/{name}',
    summary: "A definition's steps as that commit has them",
    needs: 'propose',
    query: {},
    replies: { 200: { description: 'Its lists of steps.', schema: object({ file: TEXT, lists: listOf(STEP_LIST) }) } },
    refusals: ['unknown', 'conflict'],
    handle({ param }) {
      const kind = requireFit(KIND, param('kind'), 'Invalid kind') as Kind;
      return atDesk((desk) => desk.steps({ kind, name: param('name') }, param('commit')));
    },
  };

  const preview: Route<never, Draft> = {
    id: 'previewProposal',
    method: 'POST',
    path: '/api/proposals/preview',
    summary: 'The findings and the diff of some edits. It changes nothing.',
    needs: 'propose',
    query: {},
    body: closed(object<Draft>({ base: COMMIT, edits: EDITS })),
    replies: { 200: { description: 'What saving would commit.', schema: PREVIEW } },
    refusals: ['conflict'],
    handle: ({ body }) => atDesk(async (desk) => (await desk.preview(body)).preview),
  };

  const save: Route<never, Proposal> = {
    id: 'saveProposal',
    method: 'POST',
    path: '/api/proposals',
    summary: 'Commits some edits to a new branch',
    needs: 'propose',
    query: {},
    body: closed(
      object<Proposal>({
        base: COMMIT,
        edits: EDITS,
        branch: about(`What follows \`${BRANCH_PREFIX}\` in its name.`, { ...TEXT, maxLength: 100 }),
        message: about("The commit's message.", { ...TEXT, pattern: '\\S', maxLength: 10_000 }),
      }),
    ),
    replies: { 200: { description: 'The new branch.', schema: object<SavedProposal>({ branch: TEXT, commit: TEXT }) } },
    refusals: ['conflict'],
    handle: ({ body, caller }) => atDesk((desk) => desk.save(body, caller.grant.name)),
  };

  return [base, steps, preview, save];
}
