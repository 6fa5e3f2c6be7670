import type { Route } from '../../server/route.ts';
import { about, INTEGER, listOf, object, orNull, TEXT } from '../../server/shapes/schema.ts';
import type { GateFinding } from './order.ts';
import type { Refused } from './rollout.ts';

const REFUSED = object<Refused>({
  commit: about('Null for the working tree.', orNull(TEXT)),
  message: TEXT,
  findings: listOf(object<GateFinding>({ code: TEXT, file: TEXT, line: INTEGER, column: INTEGER, message: TEXT })),
});

/** Findings name files and quote them, so unlike /healthz this needs a token. */
export const refusedRoute = (latest: () => Refused | null): Route => ({
  id: 'getRefusedChange',
  method: 'GET',
  path: '/api/releases/refused',
  summary: 'Why the latest change did not go live',
  needs: 'read',
  query: {},
  replies: { 200: { description: 'Null if it did.', schema: orNull(REFUSED) } },
  handle: latest,
});
