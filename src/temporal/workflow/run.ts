import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type {
  AdvanceResponse,
  BlobAnswer,
  JournalEntry,
  JournalPage,
  OpenCalls,
  PublishedStatus,
  ReplayCursor,
  RunMemo,
  RunMessage,
  RunWorkflowInput,
  RunWorkflowResult,
} from '../protocol.ts';
import { DECIDE_UPDATE, JOURNAL_QUERY, MESSAGE_SIGNAL, OPEN_CALLS_QUERY, TASK_TIMEOUT } from '../protocol.ts';
import { CallScheduler } from './calls.ts';
import { isHistoryFull, isHistoryLong, TaskBudget } from './history-budget.ts';
import { WorkflowJournal } from './journal.ts';
import { SignalQueue } from './signal-queue.ts';
import { RunTimers } from './timers.ts';

interface InboxItem {
  input: JournalEntry;
  /** What the interpreter made of it, if it had it right after `token`. */
  ahead?: { token: string; progress: AdvanceResponse };
  heeded?(wasHeeded: boolean): void;
}

/** A run as a workflow. It puts what happens in order, hands that to the interpreter, and carries out its orders. */
export class RunWorkflow {
  readonly #log: WorkflowJournal;
  readonly #inbox: InboxItem[] = [];
  readonly #budget = new TaskBudget();
  readonly #mail = new SignalQueue(() => this.#stir());
  readonly #timers = new RunTimers((to, due) =>
    this.#receive({ kind: 'answer', to, outcome: { value: null } }, { at: Math.max(due, Date.now()) }),
  );
  readonly #calls = new CallScheduler((to, result, shortcut) => {
    if ('unbegun' in result) return this.#stir();
    if ('shelf' in result) return this.#receive({ kind: 'shelved', to, shelf: result.shelf });
    const { outcome, ahead } = result;
    const taken = ahead && shortcut && { at: ahead.at, ahead: { token: shortcut.token, progress: ahead.progress } };
    this.#receive({ kind: 'answer', to, outcome }, taken);
  });
  #posted = (workflowInfo().memo as RunMemo).posted;
  #published = JSON.stringify(this.#posted);
  #hasMore = true;
  #hasMoreCalls = false;
  #isStirred = false;
  /** The cancellations that the interpreter has yet to answer. */
  #unheardCancels = 0;
  #wake: (() => void) | undefined;

  constructor(start: RunWorkflowInput) {
    this.#log = new WorkflowJournal(start);
    if ('input' in start) this.#receive({ kind: 'start', input: start.input }, { at: start.head.started_at });
  }

  main(): Promise<RunWorkflowResult> {
    setHandler(defineQuery<JournalPage, [number]>(JOURNAL_QUERY), (from) => this.#log.page(from));
    setHandler(defineQuery<OpenCalls>(OPEN_CALLS_QUERY), () => ({
      ...this.#calls.standing,
      isHearingCancel: this.#unheardCancels > 0,
    }));
    setHandler(defineSignal<[RunMessage]>(MESSAGE_SIGNAL), (news) => this.#hear(news));
    setHandler(
      defineUpdate<boolean, [RunMessage]>(DECIDE_UPDATE),
      (news) => !this.#hasEnded && new Promise<boolean>((heeded) => this.#hear(news, heeded)),
    );
    // Temporal's own cancellation is one like any other: calls finish, and steps are undone.
    CancellationScope.current().cancelRequested.catch(() => this.#hear({ kind: 'cancel', by: 'temporal' }));
    return CancellationScope.nonCancellable(() => this.#work());
  }

  get #hasEnded(): boolean {
    return this.#posted.ended_at !== null;
  }

  get #hasNews(): boolean {
    return this.#hasMore || this.#inbox.length > 0 || (this.#hasMoreCalls && this.#wantsCalls);
  }

  get #wantsCalls(): boolean {
    return !this.#calls.hasBacklog && !isHistoryFull();
  }

  #stir(): void {
    this.#isStirred = true;
    this.#wake?.();
  }

  /** A deadline that passed while no worker was there takes effect before what came after it. */
  #hear(news: RunMessage, heeded?: InboxItem['heeded']): void {
    if (news.kind === 'cancel') this.#unheardCancels++;
    if (news.kind === 'offer' && news.offer) this.#timers.fireUntil(news.offer.sentAt);
    else if (heeded) this.#timers.fireUntil(Date.now());
    this.#receive(news, { heeded });
  }

  #receive(
    news: RunMessage | BlobAnswer,
    { at = Date.now(), ...rest }: Omit<InboxItem, 'input'> & { at?: number } = {},
  ): void {
    this.#inbox.push({ input: { ...news, at }, ...rest });
    this.#wake?.();
  }

  async #work(): Promise<RunWorkflowResult> {
    for (;;) {
      this.#isStirred = false;
      if (this.#budget.isSpent) await this.#budget.renew();
      if (this.#hasNews) await this.#advance();
      if (this.#hasEnded && !this.#hasNews && this.#mail.isEmpty) return this.#end();
      if (isHistoryLong() && this.#isQuiet) await this.#continueAsNew();
      this.#mail.send();
      this.#timers.arm();
      this.#launch();
      this.#publish(this.#hasEnded || this.#hasNews || !this.#mail.isEmpty ? this.#busy : this.#posted);
      if (this.#hasNews || this.#isStirred) continue;
      // A `condition` would cost each step one more entry into the sandbox.
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
  }

  async #advance(): Promise<void> {
    const ahead = this.#inbox[0]?.ahead;
    const known = ahead?.token === this.#log.cursor?.token ? ahead?.progress : undefined;
    const arrivals = this.#inbox.splice(0, known ? 1 : this.#inbox.length);
    const inputs = arrivals.map(({ input }) => input);
    if (known) this.#log.append(inputs, known);
    const { orders, bytes, more, moreCalls, stopped, unheeded, posted } =
      known ?? (await this.#log.advance(inputs, this.#wantsCalls));
    if (!known) this.#budget.spend(bytes);
    this.#hasMore = more;
    this.#hasMoreCalls = moreCalls;
    this.#posted = posted;
    for (const [place, { heeded }] of arrivals.entries()) heeded?.(!unheeded.includes(place));
    for (const order of orders) {
      if (order.do === 'call') this.#calls.add(order);
      else if (order.do === 'time') this.#timers.set(order.ordinal, order.due);
      else if (order.do === 'send') this.#mail.add(order.letter);
      else if (order.do === 'answer') this.#receive({ kind: 'answer', to: order.ordinal, outcome: order.outcome });
      else {
        this.#calls.stop(order.ordinal);
        this.#timers.clear(order.ordinal);
      }
    }
    this.#calls.withhold(stopped);
    this.#unheardCancels -= inputs.filter(({ kind }) => kind === 'cancel').length;
  }

  #launch(): void {
    // An order that is yet to come may take a call back.
    for (let call = this.#calls.next(); call && !this.#hasMore && !isHistoryFull(); call = this.#calls.next()) {
      if (this.#budget.isSpent) {
        this.#isStirred = true;
        return;
      }
      this.#budget.spend(call.bytes);
      this.#calls.launch(call, this.#hasNews || this.#hasMoreCalls ? undefined : this.#log.cursor?.token);
    }
  }

  /** An end is told only as the workflow closes. */
  get #busy(): PublishedStatus {
    const { details } = this.#posted;
    return { status: 'running', ended_at: null, details: details && { ...details, ending: null } };
  }

  #publish(posted: PublishedStatus): void {
    const text = JSON.stringify(posted);
    if (text !== this.#published) upsertMemo({ posted });
    this.#published = text;
  }

  get #isQuiet(): boolean {
    return !this.#hasNews && this.#calls.inFlight === 0 && this.#mail.isEmpty;
  }

  /** Returns if something happens meanwhile. Calls that have not started, and timers, are ordered again afterwards. */
  async #continueAsNew(): Promise<void> {
    await this.#log.shelve();
    await condition(() => allHandlersFinished() || !this.#isQuiet);
    if (!this.#isQuiet) return;
    const { head, journal, cursor } = this.#log;
    const next: RunWorkflowInput = {
      head,
      shelves: journal.shelves,
      shelved: journal.shelved,
      cursor: cursor as ReplayCursor,
    };
    await makeContinueAsNewFunc({ memo: workflowInfo().memo, workflowTaskTimeout: TASK_TIMEOUT.continued })(next);
  }

  async #end(): Promise<RunWorkflowResult> {
    this.#publish(this.#busy);
    const journal = await this.#log.close();
    await condition(allHandlersFinished);
    this.#publish(this.#posted);
    const end: RunWorkflowResult = { posted: this.#posted, journal };
    const { status, details } = this.#posted;
    const ending = details?.ending;
    if (status === 'completed') return { output: ending?.status === status ? ending.output : undefined, ...end };
    const message = ending && 'error' in ending ? ending.error.message : `The run has ${status}.`;
    throw ApplicationFailure.nonRetryable(message, status, end);
  }
}
