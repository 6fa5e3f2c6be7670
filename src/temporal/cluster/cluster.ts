import type { ReleaseOptions } from '../../runtime/core/releases/release.ts';
import { loadSqlite } from '../../runtime/core/sqlite.ts';
import { CronSchedules } from '../schedules/schedules.ts';
import { BlobStore } from './blob-store.ts';
import { NamespaceConnection } from './connection.ts';
import { DeploymentLog } from './deployments.ts';
import { ClusterReleases } from './releases.ts';

/** What Tenon keeps in a namespace, as workers and clients both need it. */
export interface Cluster {
  line: NamespaceConnection;
  shelves: BlobStore;
  releases: ClusterReleases;
  deployments: DeploymentLog;
  schedules: CronSchedules;
  close(): Promise<void>;
}

export async function openCluster(address: string, { addon, log, reveal }: ReleaseOptions): Promise<Cluster> {
  loadSqlite(addon);
  const line = await NamespaceConnection.open(address);
  const shelves = new BlobStore(line);
  const releases = new ClusterReleases(shelves, log, reveal);
  const close = async (): Promise<void> => void (await Promise.all([releases.close(), line.client.connection.close()]));
  return {
    line,
    shelves,
    releases,
    deployments: new DeploymentLog(shelves, releases),
    schedules: new CronSchedules(line),
    close,
  };
}
