import type { Route } from '../../server/route.ts';
import { arrayOf, described, INTEGER, nullable, object, STRING } from '../../server/schemas/builders.ts';
import type { GateFinding } from './order.ts';
import type { Refused } from './rollout.ts';

const REFUSED = object<Refused>({
  commit: described('Null for the working tree.', nullable(STRING)),
  message: STRING,
  findings: arrayOf(
    object<GateFinding>({ code: STRING, file: STRING, line: INTEGER, column: INTEGER, message: STRING }),
  ),
});

/** Findings name files and quote them, so unlike /healthz this needs a token. */
export const refusedRoute = (latest: () => Refused | null): Route => ({
  id: 'getRefusedChange',
  method: 'GET',
  path: '/api/releases/refused',
  summary: 'Why the latest change did not go live',
  requiredRight: 'read',
  query: {},
  responses: { 200: { description: 'Null if it did.', schema: nullable(REFUSED) } },
  handle: latest,
});
