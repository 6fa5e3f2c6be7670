import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { BLOB_WORKFLOW } from '../protocol.ts';
import { type NamespaceConnection, unlessMissing } from './connection.ts';

const PART_BYTES = 1_500_000;

export const blobWorkflowIdOf = (name: string, part = 0): string =>
  part === 0 ? `tenon/${name}` : `tenon/${name}/${part}`;

/**
 * Write-once storage inside Temporal, for data that must outlive the namespace's retention period. Only open workflows
 * are kept that long, so each blob is a workflow that does nothing, with the data in its input or its memo. The first
 * writer of a name wins, and neither writing nor reading needs a worker.
 */
export class BlobStore {
  readonly #connection: NamespaceConnection;

  constructor(connection: NamespaceConnection) {
    this.#connection = connection;
  }

  /** Stores a few bytes in a memo. Returns false if the name was taken already. */
  putSmall(name: string, label: unknown, lifetime?: number): Promise<boolean> {
    return this.#connection.startOnce(BLOB_WORKFLOW, {
      workflowId: blobWorkflowIdOf(name),
      memo: { label },
      workflowExecutionTimeout: lifetime,
    });
  }

  async getSmall<T>(name: string): Promise<T | undefined> {
    return (await this.#connection.describe(blobWorkflowIdOf(name)))?.memo?.label as T | undefined;
  }

  /**
   * Stores a value of any size, whose name must be derived from its content. Part 0 is written last, so a blob that can
   * be found is complete.
   */
  async put(name: string, content: () => unknown): Promise<void> {
    if (await this.#connection.describe(blobWorkflowIdOf(name))) return;
    const bytes = await promisify(gzip)(JSON.stringify(content()));
    const parts = Math.ceil(bytes.length / PART_BYTES);
    for (let part = parts - 1; part >= 0; part--) {
      const args = [new Uint8Array(bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES))];
      await this.#connection.startOnce(BLOB_WORKFLOW, {
        workflowId: blobWorkflowIdOf(name, part),
        args,
        memo: { label: parts },
      });
    }
  }

  async get<T>(name: string): Promise<T | undefined> {
    const pieces: Uint8Array[] = [];
    for (const id of await this.#idsOf(name)) {
      const history = await unlessMissing(this.#connection.client.workflow.getHandle(id).fetchHistory());
      const piece = history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0]?.data;
      if (!piece) return undefined;
      pieces.push(piece);
    }
    return pieces.length === 0 ? undefined : JSON.parse(String(await promisify(gunzip)(Buffer.concat(pieces))));
  }

  /** Closes a blob's workflows. The blob can still be read until the namespace's retention period is over. */
  async expire(name: string): Promise<void> {
    for (const id of await this.#idsOf(name)) {
      await unlessMissing(this.#connection.client.workflow.getHandle(id).terminate('Its run has ended.'));
    }
  }

  /** Deletes a blob. Part 0 goes last, since it says how many there are. */
  async erase(name: string): Promise<void> {
    for (const id of (await this.#idsOf(name)).reverse()) await this.#connection.erase(id);
  }

  async #idsOf(name: string): Promise<string[]> {
    return Array.from({ length: (await this.getSmall<number>(name)) ?? 0 }, (_, part) => blobWorkflowIdOf(name, part));
  }
}
