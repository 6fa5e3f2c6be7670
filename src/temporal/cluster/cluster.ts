import type { HostOptions } from '../../runtime/core/releases/release.ts';
import { loadSqlite } from '../../runtime/core/sqlite.ts';
import { CronSchedules } from '../schedules/schedules.ts';
import { BlobStore } from './blob-store.ts';
import { NamespaceConnection } from './connection.ts';
import { ConversationPages } from './conversation-pages.ts';
import { DeploymentLog } from './deployments.ts';
import { ClusterReleases } from './releases.ts';

/** Everything that Tenon stores in a Temporal namespace. Workers and clients both use it. */
export interface Cluster {
  connection: NamespaceConnection;
  blobs: BlobStore;
  pages: ConversationPages;
  releases: ClusterReleases;
  deployments: DeploymentLog;
  schedules: CronSchedules;
  close(): Promise<void>;
}

export async function openCluster(address: string, { addon, log, reveal }: HostOptions): Promise<Cluster> {
  loadSqlite(addon);
  const connection = await NamespaceConnection.open(address);
  const blobs = new BlobStore(connection);
  const releases = new ClusterReleases(blobs, log, reveal);
  const close = async (): Promise<void> =>
    void (await Promise.all([releases.close(), connection.client.connection.close()]));
  return {
    connection,
    blobs,
    pages: new ConversationPages(blobs),
    releases,
    deployments: new DeploymentLog(blobs, releases),
    schedules: new CronSchedules(connection),
    close,
  };
}
