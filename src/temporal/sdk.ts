// Loads Temporal's packages on demand. They are not bundled, and only those who use Temporal install them.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { UserError } from '../plan/user-error.ts';

export interface SdkLog {
  message: string;
  meta?: { workflowId?: string; error?: Error & { nonRetryable?: boolean } };
}

export interface ActivityContext {
  cancellationSignal: AbortSignal;
  info: { attempt: number; currentAttemptScheduledTimestampMs: number; heartbeatDetails: unknown };
  heartbeat(details?: unknown): void;
}

interface WebpackConfig {
  resolve: { alias: Record<string, string> };
}

/** The parts of the worker package that Tenon uses. The package is too large to install for its types alone. */
interface WorkerSdk {
  DefaultLogger: new (level: 'WARN', write: (entry: SdkLog) => void) => object;
  Runtime: { install(options: { logger: object; shutdownSignals: []; telemetryOptions: object }): void };
  NativeConnection: { connect(options: object): Promise<{ close(): Promise<void> }> };
  Worker: {
    create(
      options: Record<string, unknown> & {
        bundlerOptions: { preloadModules: string[]; webpackConfigHook(config: WebpackConfig): WebpackConfig };
      },
    ): Promise<{ run(): Promise<void>; shutdown(): void; getState(): string }>;
  };
}

interface Packages {
  activity: { Context: { current(): ActivityContext } };
  client: typeof import('@temporalio/client');
  envconfig: typeof import('@temporalio/envconfig');
  worker: WorkerSdk;
  workflow: never;
}

/** These packages come with the worker package, which works only with its own copies. */
const WORKER_DEPENDENCIES = ['activity', 'workflow'];
const loaded: Partial<Packages> = {};

export function loadSdk<Name extends keyof Packages>(name: Name): Packages[Name] {
  loaded[name] ??= createRequire(import.meta.url)(resolveSdkPath(name));
  return loaded[name] as Packages[Name];
}

/** Finds a package next to Tenon, or else from the working folder. */
export function resolveSdkPath(name: keyof Packages): string {
  const origins = WORKER_DEPENDENCIES.includes(name)
    ? [resolveSdkPath('worker')]
    : [import.meta.url, join(process.cwd(), 'package.json')];
  for (const origin of origins) {
    try {
      return createRequire(origin).resolve(`@temporalio/${name}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  const wanted = Object.entries(manifest.peerDependencies).map(([peer, range]) => `${peer}@${range.slice(1)}`);
  throw new UserError(
    `Temporal needs @temporalio/${name}, which is not installed with Tenon. Install its packages with:\n` +
      `  npm install ${wanted.join(' ')}`,
  );
}
