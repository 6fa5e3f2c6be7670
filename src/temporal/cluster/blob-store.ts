import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { BLOB_WORKFLOW } from '../protocol.ts';
import { type NamespaceConnection, unlessMissing } from './connection.ts';

const PART_BYTES = 1_500_000;

const workflowIdOf = (name: string, part = 0): string => (part === 0 ? `tenon/${name}` : `tenon/${name}/${part}`);

/**
 * Data that must outlast the namespace's retention, which only open workflows do. Each shelf is one that does nothing.
 * The first to fill a shelf wins, and neither filling nor reading one needs a worker.
 */
export class BlobStore {
  readonly #line: NamespaceConnection;

  constructor(line: NamespaceConnection) {
    this.#line = line;
  }

  /** For a few bytes. Says whether it was the first. */
  label(name: string, label: unknown, lifetime?: number): Promise<boolean> {
    return this.#line.startOnce(BLOB_WORKFLOW, {
      workflowId: workflowIdOf(name),
      memo: { label },
      workflowExecutionTimeout: lifetime,
    });
  }

  async labelOf<T>(name: string): Promise<T | undefined> {
    return (await this.#line.describe(workflowIdOf(name)))?.memo?.label as T | undefined;
  }

  /** The name must follow from the content. The first part goes last, so a shelf that can be found is whole. */
  async put(name: string, content: () => unknown): Promise<void> {
    if (await this.#line.describe(workflowIdOf(name))) return;
    const bytes = await promisify(gzip)(JSON.stringify(content()));
    const parts = Math.ceil(bytes.length / PART_BYTES);
    for (let part = parts - 1; part >= 0; part--) {
      const args = [new Uint8Array(bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES))];
      await this.#line.startOnce(BLOB_WORKFLOW, { workflowId: workflowIdOf(name, part), args, memo: { label: parts } });
    }
  }

  async get<T>(name: string): Promise<T | undefined> {
    const pieces: Uint8Array[] = [];
    for (const id of await this.#idsOf(name)) {
      const history = await unlessMissing(this.#line.client.workflow.getHandle(id).fetchHistory());
      const piece = history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0]?.data;
      if (!piece) return undefined;
      pieces.push(piece);
    }
    return pieces.length === 0 ? undefined : JSON.parse(String(await promisify(gunzip)(Buffer.concat(pieces))));
  }

  /** It can still be read until the namespace's retention is over. */
  async clear(name: string): Promise<void> {
    for (const id of await this.#idsOf(name)) {
      await unlessMissing(this.#line.client.workflow.getHandle(id).terminate('Its run has ended.'));
    }
  }

  async #idsOf(name: string): Promise<string[]> {
    return Array.from({ length: (await this.labelOf<number>(name)) ?? 0 }, (_, part) => workflowIdOf(name, part));
  }
}
