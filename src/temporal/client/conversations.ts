// Lists, reads, follows and deletes the conversations on Temporal.
import type { ConversationEntry } from '../../engine/chat/conversation.ts';
import {
  type ConversationAddress,
  type ConversationFilter,
  type ConversationRecord,
  type ConversationStore,
  type RunListener,
  unfinishedConversationError,
} from '../../runtime/core/conversations.ts';
import type { RequestTracker, Run } from '../../runtime/core/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { unlessMissing } from '../cluster/connection.ts';
import {
  COORDINATOR_QUERY,
  type ConversationMemo,
  type ConversationMessage,
  type ConversationPage,
  type ConversationPosition,
} from '../protocol.ts';
import { conversationCoordinatorOf, conversationIdPrefix } from '../workflow-ids.ts';
import { describeConversation, describeRun, IS_OPEN, type RunDescription } from './descriptions.ts';
import { eraseConversation } from './erase.ts';
import { watchReply } from './follow.ts';
import { toRunView } from './views.ts';

export class ClusterConversations implements ConversationStore {
  readonly #cluster: Cluster;
  readonly #requests: RequestTracker;
  readonly #stopping: AbortSignal;

  constructor(cluster: Cluster, requests: RequestTracker, stopping: AbortSignal) {
    this.#cluster = cluster;
    this.#requests = requests;
    this.#stopping = stopping;
  }

  list(owner: string, { name, id, offset = 0, limit }: ConversationFilter): Promise<ConversationRecord[]> {
    return this.#requests.track(async () => {
      const found = id === undefined ? await this.#scan(owner) : await this.#find(owner, id, name);
      return found
        .filter((record) => record.name === (name ?? record.name))
        .sort((a, b) => b.updated_at - a.updated_at || b.created_at - a.created_at)
        .slice(offset, offset + limit);
    });
  }

  entries(address: ConversationAddress, from: number, to: number): Promise<ConversationEntry[]> {
    return this.#requests.track(async () => {
      const { connection, pages } = this.#cluster;
      const handle = connection.client.workflow.getHandle(conversationCoordinatorOf(address).id);
      const position = await unlessMissing(
        connection.withWorkerTimeout(() => handle.query<ConversationPosition>(COORDINATOR_QUERY)),
      );
      if (!position) return [];
      const pageAt = async (number: number): Promise<ConversationPage> =>
        number === position.pages ? position.tail : pages.get(position.generation, number);
      const entries: ConversationEntry[] = [];
      for (let number = await findPage(position, to - 1, pageAt); number >= 0; number--) {
        const page = await pageAt(number);
        entries.unshift(...page.entries.slice(Math.max(0, from - page.first), Math.max(0, to - page.first)));
        if (page.first <= from) break;
      }
      return entries;
    });
  }

  unfinishedRuns(address: ConversationAddress): Promise<Run[]> {
    return this.#requests.track(async () => {
      const unfinished = (await this.#describeRuns(address)).filter(({ closedAt }) => closedAt === null);
      return Promise.all(unfinished.map((description) => toRunView(this.#cluster, description)));
    });
  }

  delete(address: ConversationAddress): Promise<void> {
    return this.#requests.track(async () => {
      const coordinator = conversationCoordinatorOf(address);
      // A run that was terminated has not told the coordinator of its end.
      const ended = (await this.#describeRuns(address)).flatMap(({ head, closedAt }) => (closedAt ? head.id : []));
      const message: ConversationMessage = { kind: 'delete', ended };
      const position = await this.#cluster.connection.askCoordinator<ConversationPosition | null>(coordinator, message);
      if (!position) throw unfinishedConversationError();
      await eraseConversation(this.#cluster, coordinator.id, position);
    });
  }

  watch(run: string, listener: RunListener, signal: AbortSignal): Promise<Run> {
    return this.#requests.track(() =>
      watchReply(this.#cluster, run, listener, AbortSignal.any([signal, this.#stopping])),
    );
  }

  /** Reads Temporal's index, which lags a little. */
  async #scan(owner: string, id?: string): Promise<ConversationRecord[]> {
    const query = `WorkflowId STARTS_WITH '${conversationIdPrefix(owner, id)}' AND ${IS_OPEN}`;
    const records = new Map<string, ConversationRecord>();
    for await (const { workflowId, memo } of this.#cluster.connection.client.workflow.list({ query })) {
      const { record } = (memo ?? {}) as Partial<ConversationMemo>;
      if (record) records.set(workflowId, record);
    }
    return [...records.values()];
  }

  /** Asks the coordinators themselves, so that a reply that has just been stored is counted. */
  async #find(owner: string, id: string, name: string | undefined): Promise<ConversationRecord[]> {
    const addresses = name === undefined ? await this.#scan(owner, id) : [{ owner, id, name }];
    const memos = await Promise.all(addresses.map((each) => describeConversation(this.#cluster.connection, each)));
    return memos.flatMap((memo) => memo.record ?? []);
  }

  /** The runs that the coordinator takes to be unfinished, but for those that have yet to be started. */
  async #describeRuns(address: ConversationAddress): Promise<RunDescription[]> {
    const { connection } = this.#cluster;
    const { runs = [] } = await describeConversation(connection, address);
    return (await Promise.all(runs.map((run) => describeRun(connection, run)))).flatMap((each) => each ?? []);
  }
}

/** Returns the number of the page that holds the entry at `index`. The tail counts as the last page. */
async function findPage(
  { pages, tail }: ConversationPosition,
  index: number,
  pageAt: (number: number) => Promise<ConversationPage>,
): Promise<number> {
  let [low, high] = [index >= tail.first ? pages : 0, pages];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((await pageAt(middle)).first <= index) low = middle;
    else high = middle - 1;
  }
  return low;
}
