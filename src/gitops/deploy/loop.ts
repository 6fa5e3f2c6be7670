// Automatic deployment, for `serve --follow` and `serve --watch`. The loop here waits for its `ChangeSource`
// (`follow.ts` or `watch.ts`) to notice a new version of the catalog. The source hands that version to the `Deployer`,
// which builds it in a child process (`gate.ts`) and activates the release if it passes.
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../plan/user-error.ts';
import { administratorName } from '../../runtime/core/library.ts';
import type { ServedFolder } from '../../runtime/embedded/open.ts';
import type { Route, RunningExtension } from '../../server/route.ts';
import { arrayOf, described, INTEGER, nullable, object, STRING } from '../../server/schemas/builders.ts';
import type { BuildDiagnostic, ChangeSource, Deployer, RefusedChange } from './deployer.ts';

export interface DeployLoopOptions {
  /** The catalog's folder. */
  root: string;
  /** The branch to follow, and the milliseconds between fetches. Without it, the working tree is watched. */
  follow?: { branch: string; interval: number };
  environment?: string;
}

/** If there is already a release to serve, a slow fetch or build delays the start by at most this long. */
const FIRST_CHECK_TIMEOUT_MS = 10_000;

/** Deploys each new version of a catalog for as long as a server runs. */
export class DeployLoop {
  readonly #controller = new AbortController();
  #deployer: Deployer | undefined;
  #source: ChangeSource | undefined;
  #polling: Promise<void> | undefined;

  constructor(private readonly options: DeployLoopOptions) {}

  /** Starts the loop. It resolves once there is a release to serve, and throws if the first check leaves none. */
  async start(served: ServedFolder): Promise<void> {
    const { root, follow, environment } = this.options;
    const { Deployer } = await import('./deployer.ts');
    const activation = { actor: administratorName(), via: follow ? 'follow' : 'watch', environment } as const;
    const deployer = new Deployer(served, root, activation, this.#controller.signal);
    this.#deployer = deployer;
    const source = follow
      ? await (await import('./follow.ts')).followBranch(deployer, follow.branch, follow.interval)
      : await (await import('./watch.ts')).watchWorkingTree(deployer);
    this.#source = source;

    const hasUsableRelease = (): boolean => {
      const active = served.store.deployments.active();
      return Boolean(active && (environment ?? active.environment) === active.environment);
    };
    const canStartEarly = hasUsableRelease();
    const firstCheck = source.deployChanges();
    this.#polling = firstCheck.then(() => poll(source));
    await (canStartEarly
      ? Promise.race([firstCheck, sleep(FIRST_CHECK_TIMEOUT_MS, undefined, { ref: false })])
      : firstCheck);
    if (hasUsableRelease()) return;

    await this.stop();
    const wanted = environment === undefined ? '' : ` in the environment ${environment}`;
    throw new UserError(`There is no release to serve${wanted}.`, deployer.refused ? 1 : 2);
  }

  async stop(): Promise<void> {
    this.#controller.abort();
    await this.#polling;
    await this.#source?.close?.();
  }

  /** Returns what the loop adds to the server: a route, fields in /healthz and its own shutdown. */
  extension(otherRoutes: Route[]): RunningExtension {
    return {
      routes: [refusedChangeRoute(() => this.#deployer?.refused ?? null), ...otherRoutes],
      health: () => this.#source?.health() ?? {},
      stop: () => this.stop(),
    };
  }
}

async function poll(source: ChangeSource): Promise<void> {
  const isStillRunning = (): Promise<boolean> =>
    source.waitForChange().then(
      () => true,
      () => false,
    );
  while (await isStillRunning()) await source.deployChanges();
}

const REFUSED_CHANGE_SCHEMA = object<RefusedChange>({
  commit: described('Null for the working tree.', nullable(STRING)),
  message: STRING,
  findings: arrayOf(
    object<BuildDiagnostic>({ code: STRING, file: STRING, line: INTEGER, column: INTEGER, message: STRING }),
  ),
});

/**
 * The API route that says why the latest change was not deployed. Diagnostics name files and quote them, so this route
 * needs a token, unlike /healthz.
 */
const refusedChangeRoute = (latest: () => RefusedChange | null): Route => ({
  id: 'getRefusedChange',
  method: 'GET',
  path: '/api/releases/refused',
  summary: 'Why the latest change did not go live',
  requiredRight: 'read',
  query: {},
  responses: { 200: { description: 'Null if it did.', schema: nullable(REFUSED_CHANGE_SCHEMA) } },
  handle: latest,
});
