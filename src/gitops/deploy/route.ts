import type { Route } from '../../server/route.ts';
import { arrayOf, described, INTEGER, nullable, object, STRING } from '../../server/schemas/builders.ts';
import type { GateDiagnostic, RefusedChange } from './deployer.ts';

const REFUSED_CHANGE_SCHEMA = object<RefusedChange>({
  commit: described('Null for the working tree.', nullable(STRING)),
  message: STRING,
  findings: arrayOf(
    object<GateDiagnostic>({ code: STRING, file: STRING, line: INTEGER, column: INTEGER, message: STRING }),
  ),
});

/**
 * The API route that says why the latest change was not deployed. Diagnostics name files and quote them, so this route
 * needs a token, unlike /healthz.
 */
export const refusedChangeRoute = (latest: () => RefusedChange | null): Route => ({
  id: 'getRefusedChange',
  method: 'GET',
  path: '/api/releases/refused',
  summary: 'Why the latest change did not go live',
  requiredRight: 'read',
  query: {},
  responses: { 200: { description: 'Null if it did.', schema: nullable(REFUSED_CHANGE_SCHEMA) } },
  handle: latest,
});
