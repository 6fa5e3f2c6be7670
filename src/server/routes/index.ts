// Lists every route of the API, and defines the three about the server itself: the caller's identity, health, and the
// OpenAPI document.
import { RIGHTS, type TokenGrant } from '../../runtime/core/token.ts';
import { buildOpenApiDocument } from '../openapi.ts';
import type { Route, RunningExtension } from '../route.ts';
import { arrayOf, BOOLEAN, enumOf, nullable, object, STRING } from '../schemas/builders.ts';
import { CATALOG_ROUTES } from './catalog.ts';
import { CHAT_ROUTES } from './chat.ts';
import { CONVERSATION_ROUTES } from './conversations.ts';
import { FEEDBACK_ROUTES } from './feedback.ts';
import { OPENAI_ROUTES } from './openai.ts';
import { RELEASE_ROUTES } from './releases.ts';
import { RUN_ROUTES } from './runs.ts';
import { statsRoute } from './stats.ts';
import { STREAM_ROUTE } from './stream.ts';
import { WAIT_ROUTES } from './waits.ts';

export function allRoutes(extensions: RunningExtension[]): Route[] {
  const routes: Route[] = [
    ...RUN_ROUTES,
    STREAM_ROUTE,
    ...FEEDBACK_ROUTES,
    ...WAIT_ROUTES,
    ...CHAT_ROUTES,
    ...CONVERSATION_ROUTES,
    ...OPENAI_ROUTES,
    ...CATALOG_ROUTES,
    ...RELEASE_ROUTES,
    statsRoute(),
    ME_ROUTE,
    healthRoute(extensions),
    openApiRoute(() => routes),
    ...extensions.flatMap((extension) => extension.routes ?? []),
  ];
  return routes;
}

const ME_ROUTE: Route = {
  id: 'getMe',
  method: 'GET',
  path: '/api/me',
  summary: 'Whose token this is, and what it may do',
  takesUser: true,
  query: {},
  responses: {
    200: {
      description: 'The holder of the token.',
      schema: object<TokenGrant>({
        name: STRING,
        roles: arrayOf(STRING),
        can: arrayOf(enumOf(RIGHTS)),
        administrator: BOOLEAN,
      }),
    },
  },
  handle: ({ caller }) => caller.grant,
};

const healthRoute = (extensions: RunningExtension[]): Route => ({
  id: 'getHealth',
  method: 'GET',
  path: '/healthz',
  summary: 'Whether the server serves, and which release',
  responses: {
    200: {
      description: 'It serves.',
      schema: {
        ...object({ status: STRING, release: STRING, commit: nullable(STRING), environment: nullable(STRING) }),
        additionalProperties: true,
      },
    },
  },
  handle({ server }) {
    const { release, commit, environment, candidate } = server.active();
    const rollout = candidate && {
      release: candidate.release,
      commit: candidate.commit,
      status: candidate.rollout.status,
    };
    return Object.assign(
      { status: 'ok', release, commit, environment, rollout },
      ...extensions.map((each) => each.health?.()),
    );
  },
});

const openApiRoute = (routes: () => Route[]): Route => ({
  id: 'getOpenApi',
  method: 'GET',
  path: '/api/openapi.json',
  summary: 'This document',
  query: {},
  responses: { 200: { description: 'OpenAPI 3.1.', schema: { type: 'object' } } },
  handle: () => buildOpenApiDocument(routes()),
});
