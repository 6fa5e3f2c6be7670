// The runs that 0.1.0 makes for the fixture, listed by key, and the state that each is in when its process is killed.
import { type Answer, type Answers, proposes, says } from './mock-server.ts';

export interface Scenario {
  workflow: string;
  input?: object;
  /** The mock server's answers. The run counts as ready only when it has made a call for each of them. */
  answers?: Answers;
  /** What a person does during the run. Every action except `send` is taken once the run is waiting. */
  actions?: ('approve' | 'reject' | 'cancel' | 'send')[];
  /** The expected state: the kinds of the run's open waits, or its final status. Omitted if it is still running. */
  at?: string;
}

const list = (...items: number[]): Answer => ({ body: items });
const GIVES_UP = proposes('stop_and_report');
const ACCOUNT = { account: 'DE02-1203-0000' };

/** An earlier kill interrupts these runs, so that their journals already record the interruption. */
export const INTERRUPTED: Record<string, Scenario> = {
  interrupted_write: { workflow: 'each_tool', answers: { write: ['hang'] }, at: 'interrupted' },
  interrupted_wire: {
    workflow: 'pay',
    input: ACCOUNT,
    answers: { wire: ['hang'] },
    actions: ['approve'],
    at: 'interrupted',
  },
};

/** The runs are started in this order, so they also queue for locks in this order. */
export const SCENARIOS: Record<string, Scenario> = {
  ended_plain: { workflow: 'each_tool', at: 'completed' },
  ended_retry: { workflow: 'retry_group', answers: { check: [500] }, at: 'completed' },
  ended_list: { workflow: 'retry_list', answers: { list: [list(1, 2), list(2, 3)], check: [500] }, at: 'completed' },
  ended_finally: { workflow: 'retry_finally', answers: { check: [500] }, at: 'completed' },
  ended_repeated: { workflow: 'retry_writes', answers: { request: [504, 504] }, at: 'completed' },
  ended_reentered: { workflow: 'lock_reentered', at: 'completed' },
  ended_undone: { workflow: 'undo_three', actions: ['reject'], at: 'failed' },
  ended_cancelled: { workflow: 'clean_up', actions: ['cancel', 'send'], at: 'cancelled' },
  ended_held: { workflow: 'pay', input: ACCOUNT, actions: ['approve'], at: 'completed' },
  ended_agent: {
    workflow: 'agent_plain',
    answers: { model: [proposes('guarded'), says('Wiped.')] },
    actions: ['approve', 'approve'],
    at: 'completed',
  },
  ended_fallback: {
    workflow: 'agent_fallback',
    answers: { model: [proposes('write refund'), GIVES_UP, proposes('write refund'), says('Refunded.')] },
    at: 'completed',
  },

  retry_second_attempt: { workflow: 'retry_group', answers: { check: [500, 'hang'] } },
  retry_list_ahead: { workflow: 'retry_list', answers: { list: [list(1, 2), 'hang'], check: [500] } },
  retry_list_shifted: { workflow: 'retry_list', answers: { list: [list(1, 2), list(2, 3)], check: [500, 'hang'] } },
  retry_list_doubt: {
    workflow: 'retry_list',
    answers: { list: [list(1, 2), 'hang'], 'pay 2': ['drop'], check: [500] },
  },
  retry_list_cut_off: {
    workflow: 'retry_list',
    answers: { list: [list(1), list(2, 1)], 'pay 2': ['hang'], check: [500] },
  },
  retry_list_put: {
    workflow: 'retry_list_put',
    answers: { list: [list(1), list(2, 1)], 'put 2': ['hang'], check: [500] },
  },
  retry_list_failed: { workflow: 'retry_list', answers: { list: [list(1, 2), 'hang'], 'pay 2': [504], check: [500] } },
  retry_list_held: {
    workflow: 'retry_list_held',
    answers: { list: [list(1), list(2, 1)], check: [500] },
    actions: ['approve', 'approve'],
    at: 'approval',
  },
  retry_finally_first: { workflow: 'retry_finally', answers: { check: ['hang'] } },
  retry_finally_inside: { workflow: 'retry_finally', answers: { check: [500], resume: ['hang'] } },
  retry_finally_second: { workflow: 'retry_finally', answers: { check: [500, 'hang'] } },
  retry_wait: { workflow: 'retry_wait', at: 'event' },
  retry_undone: { workflow: 'retry_undo', answers: { check: [500, 'hang'] } },
  retry_tool_second: { workflow: 'retry_tool', answers: { a: [500, 'hang'] } },
  retry_writes_ahead: { workflow: 'retry_writes', answers: { gate: ['hang'] } },
  retry_writes_repeated: {
    workflow: 'retry_writes',
    answers: { request: [504, 504], handler: [504], command: [504], last: ['hang'] },
  },
  retry_approved: { workflow: 'retry_held', answers: { gate: [200, 'hang'], check: [500] }, actions: ['approve'] },
  retry_rollback: { workflow: 'retry_skill', answers: { check: [500], unbook: ['hang'] } },
  fallback_after_write: { workflow: 'fall_back', answers: { 'check 2': [500], gate: ['hang'] } },
  fallback_message: { workflow: 'fall_back_finally', answers: { check: [500], close: [500], gate: ['hang'] } },

  lock_held: { workflow: 'lock_desk', at: 'approval' },
  lock_queued: { workflow: 'lock_desk', at: 'lock' },
  lock_queued_last: { workflow: 'lock_desk', at: 'lock' },
  lock_of_tool: { workflow: 'lock_tool', answers: { 'print 1': ['hang'] }, at: 'lock' },
  lock_before_reentry: {
    workflow: 'lock_reentered',
    answers: { 'gate 1': ['hang'], 'gate 2': ['hang'], 'gate 3': ['hang'] },
  },
  lock_reentered: { workflow: 'lock_reentered', answers: { 'get 1': ['hang'], 'get 2': ['hang'], 'gate 3': ['hang'] } },

  undo_registered: { workflow: 'undo_three', at: 'approval' },
  undo_in_lock: { workflow: 'undo_in_lock', at: 'approval' },
  undo_needs_lock: { workflow: 'undo_ledger', at: 'approval' },
  undo_lock_holder: { workflow: 'lock_ledger', at: 'approval' },
  undo_midway: { workflow: 'undo_three', answers: { 'undo b': ['hang'] }, actions: ['reject'] },
  undo_cut_off: { workflow: 'undo_three', answers: { 'undo c': ['hang'] }, actions: ['cancel'] },

  held_by_policy: { workflow: 'pay', input: ACCOUNT, at: 'approval' },
  held_destructive: { workflow: 'agent_plain', answers: { model: [proposes('wipe all')] }, at: 'approval' },
  held_first: { workflow: 'agent_plain', answers: { model: [proposes('guarded')] }, at: 'approval' },
  held_between: {
    workflow: 'agent_plain',
    answers: { model: [proposes('guarded')], gate: ['hang'] },
    actions: ['approve'],
  },
  held_second: {
    workflow: 'agent_plain',
    answers: { model: [proposes('guarded')] },
    actions: ['approve'],
    at: 'approval',
  },
  held_past_both: {
    workflow: 'agent_plain',
    answers: { model: [proposes('guarded'), 'hang'] },
    actions: ['approve', 'approve'],
  },

  killed_read: { workflow: 'each_tool', answers: { read: ['hang'] } },
  killed_put: { workflow: 'each_tool', answers: { put: ['hang'] } },
  killed_write: { workflow: 'each_tool', answers: { write: ['hang'] } },
  killed_post: { workflow: 'each_tool', answers: { post: ['hang'] } },
  killed_script: { workflow: 'each_tool', answers: { script: ['hang'] } },

  cancelled_once: { workflow: 'clean_up', actions: ['cancel'], at: 'event' },
  cancelled_to_end: { workflow: 'clean_up', actions: ['cancel'], at: 'event' },
  cancelled_twice: { workflow: 'clean_up', actions: ['cancel', 'cancel'], at: 'event' },

  long_loop: { workflow: 'long_loop', answers: { 'a 11000': ['hang'] } },
  many_calls: { workflow: 'many_calls', at: 'approval' },
  machine: { workflow: 'machine', actions: ['send', 'approve'], at: 'approval' },
  open_input: { workflow: 'pass_on', input: { what: 'a', ...ACCOUNT }, answers: { gate: ['hang'] } },
  secret_in_result: { workflow: 'use_secret', answers: { user: [{ body: 'operator@example.com' }], gate: ['hang'] } },

  agent_turn: { workflow: 'agent_plain', answers: { model: [proposes('read order', 'write refund'), 'hang'] } },
  agent_reads: { workflow: 'agent_plain', answers: { model: [proposes('read order', 'read stock')], stock: ['hang'] } },
  agent_doubt: { workflow: 'agent_plain', answers: { model: [proposes('write refund'), 'hang'], refund: ['drop'] } },
  agent_unfit_output: { workflow: 'agent_plain', answers: { model: [proposes('charge card'), 'hang'] } },
  agent_retry: { workflow: 'agent_retry', answers: { model: [proposes('write refund'), GIVES_UP, 'hang'] } },
  agent_before_fallback: { workflow: 'agent_fallback', answers: { model: [proposes('write refund'), 'hang'] } },
  agent_in_fallback: { workflow: 'agent_fallback', answers: { model: [proposes('write refund'), GIVES_UP, 'hang'] } },
  agent_repeated: {
    workflow: 'agent_fallback',
    answers: { model: [proposes('write refund'), GIVES_UP, proposes('write refund'), 'hang'] },
  },
};

/** These runs start last, because their two-minute timers must still be pending at the kill. Tests find them due. */
export const TIMED: Record<string, Scenario> = {
  retry_delay: { workflow: 'retry_delay', answers: { check: [500] }, at: 'sleep' },
  retry_finally_delay: { workflow: 'retry_finally_delay', answers: { check: [500] }, at: 'sleep' },
  retry_tool_delay: { workflow: 'retry_tool', answers: { b: [409] }, at: 'sleep' },
  retry_tool_delay_504: { workflow: 'retry_tool', answers: { b: [504] }, at: 'sleep' },
  timers: { workflow: 'timers', at: 'event sleep sleep' },
};
