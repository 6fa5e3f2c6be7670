import { type Grant, RIGHTS } from '../../runtime/token.ts';
import type { RunningExtension } from '../context.ts';
import { buildOpenApiDocument } from '../openapi.ts';
import type { Route } from '../route.ts';
import { arrayOf, BOOLEAN, enumOf, nullable, object, STRING } from '../schemas/builders.ts';

export const ME_ROUTE: Route = {
  id: 'getMe',
  method: 'GET',
  path: '/api/me',
  summary: 'Whose token this is, and what it may do',
  query: {},
  responses: {
    200: {
      description: 'The holder of the token.',
      schema: object<Grant>({
        name: STRING,
        roles: arrayOf(STRING),
        can: arrayOf(enumOf(RIGHTS)),
        administrator: BOOLEAN,
      }),
    },
  },
  handle: ({ caller }) => caller.grant,
};

export const healthRoute = (services: RunningExtension[]): Route => ({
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
    const { release, commit, environment } = server.active();
    return Object.assign({ status: 'ok', release, commit, environment }, ...services.map((each) => each.health?.()));
  },
});

export const openApiRoute = (routes: () => Route[]): Route => ({
  id: 'getOpenApi',
  method: 'GET',
  path: '/api/openapi.json',
  summary: 'This document',
  query: {},
  responses: { 200: { description: 'OpenAPI 3.1.', schema: { type: 'object' } } },
  handle: () => buildOpenApiDocument(routes()),
});
