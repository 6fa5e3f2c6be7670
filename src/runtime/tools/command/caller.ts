import type { Caller, Done, PreparedCall, Sent, ToolContext } from '../call.ts';
import { failureOf, withinLimit } from '../failure.ts';
import { runProcess } from './process.ts';

/** Runs a release's commands, each at once. It is for the host to make them wait their turn. */
export class CommandCaller implements Caller {
  private readonly surroundings: ToolContext;
  private readonly running = new Set<AbortController>();

  constructor(surroundings: ToolContext) {
    this.surroundings = surroundings;
  }

  call(call: PreparedCall, done: Done): Sent {
    const { valueBytes } = this.surroundings.limits;
    const input = withinLimit(`The input of ${call.tool.name}`, JSON.stringify(call.input), valueBytes);
    const controller = new AbortController();
    if (this.running.add(controller).size === 1) process.on('exit', this.close);
    void runProcess(call, input, this.surroundings, controller.signal)
      .then(
        (value) => ({ value }),
        (error) => ({ error: failureOf(error) }),
      )
      .then((outcome) => {
        this.running.delete(controller);
        if (this.running.size === 0) process.off('exit', this.close);
        done(outcome);
      });
    return { abort: () => controller.abort() };
  }

  readonly close = (): void => {
    for (const controller of this.running) controller.abort();
  };
}
