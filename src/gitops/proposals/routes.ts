import { BRANCH_PREFIX, type Proposal, type SavedProposal } from '../../plan/proposal.ts';
import type { Kind } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { requireSchemaMatch } from '../../runtime/core/validation.ts';
import type { Route } from '../../server/route.ts';
import { arrayOf, closed, described, object, STRING } from '../../server/schemas/builders.ts';
import { KIND } from '../../server/schemas/run.ts';
import { BASE, COMMIT, EDITS, PREVIEW, STEP_LIST } from './schemas.ts';
import type { PreviewRequest, ProposalService } from './service.ts';

/**
 * Returns the API routes for proposals, which `serve --watch` adds. The compiler is loaded when one of them is first
 * called.
 */
export function proposalRoutes(root: string): Route[] {
  let loading: Promise<ProposalService> | undefined;
  async function withService<T>(action: (service: ProposalService) => Promise<T>): Promise<T> {
    loading ??= import('./service.ts').then(({ ProposalService }) => new ProposalService(root));
    return action(await loading).catch((error) => {
      // The request was valid and the problem is in the repository, so this is reported as a conflict.
      throw error instanceof UserError && !(error instanceof Refusal) ? new Refusal('conflict', error.message) : error;
    });
  }

  const base: Route = {
    id: 'getProposalBase',
    method: 'GET',
    path: '/api/proposals/base',
    summary: 'The commit that a change is proposed on, and its variables',
    requiredRight: 'propose',
    query: {},
    responses: { 200: { description: 'HEAD.', schema: BASE } },
    errorCodes: ['conflict'],
    handle: () => withService((service) => service.base()),
  };

  const steps: Route = {
    id: 'getEditableSteps',
    method: 'GET',
    path: '/api/proposals/base/{commit}/{kind}/{name}',
    summary: "A definition's steps as that commit has them",
    requiredRight: 'propose',
    query: {},
    responses: {
      200: { description: 'Its lists of steps.', schema: object({ file: STRING, lists: arrayOf(STEP_LIST) }) },
    },
    errorCodes: ['unknown', 'conflict'],
    handle({ param }) {
      const kind = requireSchemaMatch(KIND, param('kind'), 'Invalid kind') as Kind;
      return withService((service) => service.steps({ kind, name: param('name') }, param('commit')));
    },
  };

  const preview: Route<never, PreviewRequest> = {
    id: 'previewProposal',
    method: 'POST',
    path: '/api/proposals/preview',
    summary: 'The findings and the diff of some edits. It changes nothing.',
    requiredRight: 'propose',
    query: {},
    body: closed(object<PreviewRequest>({ base: COMMIT, edits: EDITS })),
    responses: { 200: { description: 'What saving would commit.', schema: PREVIEW } },
    errorCodes: ['conflict'],
    handle: ({ body }) => withService(async (service) => (await service.preview(body)).preview),
  };

  const save: Route<never, Proposal> = {
    id: 'saveProposal',
    method: 'POST',
    path: '/api/proposals',
    summary: 'Commits some edits to a new branch',
    requiredRight: 'propose',
    query: {},
    body: closed(
      object<Proposal>({
        base: COMMIT,
        edits: EDITS,
        branch: described(`What follows \`${BRANCH_PREFIX}\` in its name.`, { ...STRING, maxLength: 100 }),
        message: described("The commit's message.", { ...STRING, pattern: '\\S', maxLength: 10_000 }),
      }),
    ),
    responses: {
      200: { description: 'The new branch.', schema: object<SavedProposal>({ branch: STRING, commit: STRING }) },
    },
    errorCodes: ['conflict'],
    handle: ({ body, caller }) => withService((service) => service.save(body, caller.grant.name)),
  };

  return [base, steps, preview, save];
}
