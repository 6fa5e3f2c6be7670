import type { RunningExtension } from '../context.ts';
import type { Route } from '../route.ts';
import { CATALOG_ROUTES } from './catalog.ts';
import { healthRoute, ME_ROUTE, openApiRoute } from './meta.ts';
import { RELEASE_ROUTES } from './releases.ts';
import { RUN_ROUTES } from './runs.ts';
import { statsRoute } from './stats.ts';
import { streamRoute } from './stream.ts';
import { WAIT_ROUTES } from './waits.ts';

export function allRoutes(services: RunningExtension[]): Route[] {
  const routes: Route[] = [
    ...RUN_ROUTES,
    streamRoute(),
    ...WAIT_ROUTES,
    ...CATALOG_ROUTES,
    ...RELEASE_ROUTES,
    statsRoute(),
    ME_ROUTE,
    healthRoute(services),
    openApiRoute(() => routes),
    ...services.flatMap((service) => service.routes ?? []),
  ];
  return routes;
}
