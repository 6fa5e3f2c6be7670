import { canonical, type Value } from '../../expr/value.ts';
import { MODEL_ARGUMENTS } from '../actions/call.ts';
import { INITIAL_BRANCH_STATE } from '../branch-state.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { asFailed } from '../exits.ts';
import type { WriteGenerations } from '../generations.ts';
import type { Task } from '../scheduler.ts';
import { TaskGroup } from '../task-group.ts';
import { withUndoScope } from '../undo-scope.ts';
import type { WriteLedger } from '../write-ledger.ts';
import { isReportedToModel } from './feedback.ts';
import type { ToolCall, ToolCallResult } from './messages.ts';
import type { Toolset } from './toolset.ts';
import { validateToolCall } from './vet.ts';

type AgentCallResult = ToolCallResult & { lasting: boolean };

/** Inside a `retry`, the same call keeps its number, and so its path, from one attempt to the next. */
const numbersByRetry = new WeakMap<WriteGenerations, Map<string, number>>();

/** Carries out what the model proposes, during one attempt of an agent. */
export class ToolCallRunner {
  readonly #ledger: WriteLedger;
  readonly #menu: Toolset;
  readonly #numbers: Map<string, number>;
  /** How often each call was made, by its step and arguments. */
  readonly #made = new Map<string, number>();
  readonly #inDoubt = new Set<string>();

  constructor(ledger: WriteLedger, menu: Toolset) {
    const { generations } = ledger;
    this.#ledger = ledger;
    this.#menu = menu;
    this.#numbers = (generations && numbersByRetry.get(generations)) ?? new Map();
    if (generations) numbersByRetry.set(generations, this.#numbers);
  }

  /** Reads run side by side. With anything else among them, the calls run in the order given. */
  *carryOut(context: StepContext, proposals: ToolCall[]): Task<AgentCallResult[]> {
    const results: AgentCallResult[] = [];
    const isRead = ({ name }: ToolCall): boolean => {
      const callee = this.#menu.choices.get(name)?.callee;
      return callee?.kind === 'tool' && callee.effect === 'read';
    };
    const one = this.#one.bind(this);
    if (proposals.length > 1 && proposals.every(isRead)) {
      const team = new TaskGroup(context);
      for (const [index, proposal] of proposals.entries()) {
        team.start(function* (member): Task<Value> {
          results[index] = yield* one(member, proposal);
          return undefined;
        });
      }
      yield* team.join();
    } else for (const proposal of proposals) results.push(yield* one(context, proposal));
    return results;
  }

  *#one(context: StepContext, proposal: ToolCall): Task<AgentCallResult> {
    const { id, name } = proposal;
    const turnDown = (problem: string): AgentCallResult => {
      emitEvent(context, { type: 'unfit', name, problem });
      return { id, name, text: problem, isError: true, lasting: false };
    };
    const vetted = validateToolCall(context.machine.host, this.#menu, proposal, context.machine.rounding);
    if (vetted.problem !== undefined) return turnDown(vetted.problem);
    const { offer, callee } = vetted.choice;
    const call = `${context.site.path}\n${offer.id}\n${canonical(vetted.input)}`;
    if (this.#inDoubt.has(call))
      return turnDown('The same call may already have had its effect, so it is not made again.');

    const frame = context.frame.nested({ [MODEL_ARGUMENTS]: vetted.input });
    const mark = `[${this.#numberOf(call)}]`;
    // No approval before the agent can have covered what its model has just chosen.
    const branch = { preceding: INITIAL_BRANCH_STATE };
    try {
      const output = yield* withUndoScope({ ...context, frame, branch }, (region) =>
        region.runStep(region, offer, mark),
      );
      this.#ledger.finish();
      const text = typeof output === 'string' ? output : JSON.stringify(output ?? null);
      const instructions = callee.kind === 'skill' ? callee.instructions : undefined;
      if (instructions === undefined) return { id, name, text, isError: false, lasting: false };
      const told = text !== instructions ? `\n\nResult:\n${text}` : '';
      return { id, name, text: instructions + told, isError: false, lasting: true };
    } catch (thrown) {
      const failed = asFailed(thrown);
      const { code, message } = failed.failure;
      if (!isReportedToModel(context, failed)) throw failed;
      const hasDoubt = this.#ledger.current.some(({ isInDoubt, isUndone }) => isInDoubt && !isUndone);
      const uncertain = failed.failure.uncertain || (hasDoubt && !context.machine.isFormat1);
      // The model may try again, and the writes that the failed call finished are then kept.
      this.#ledger.offer();
      if (uncertain) this.#inDoubt.add(call);
      const text = `Error (${code}): ${message}${uncertain ? ' The call may have had its effect.' : ''}`;
      return { id, name, text, isError: true, lasting: false };
    }
  }

  #numberOf(call: string): number {
    const count = (this.#made.get(call) ?? 0) + 1;
    this.#made.set(call, count);
    const key = `${count}\n${call}`;
    const number = this.#numbers.get(key) ?? this.#numbers.size;
    this.#numbers.set(key, number);
    return number;
  }
}
