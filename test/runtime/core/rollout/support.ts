import { act, releaseOf } from '../../../support/runtime.ts';

/** `work` says which version ran it. It fails if `failsIf` holds for the number in its input. */
export const workflowsOf = (version, failsIf = 'false') => ({
  'workflows/work.yaml': {
    input: { type: 'object', properties: { n: { type: 'integer', default: 1 } } },
    steps: [{ id: 'fine', check: `!(${failsIf})` }],
    result: version,
  },
  'workflows/pay.yaml': { steps: [{ id: 'pay', ...act(version) }] },
});

export const releaseWith = (version, settings = {}, files = {}) =>
  releaseOf({}, { 'tenon.yaml': settings, ...workflowsOf(version), ...files });
