import type { CallCallback, CallContext, CallHandle, PreparedCall, ToolCaller } from '../../calls/context.ts';
import { checkSize, toCallFailure } from '../../calls/failure.ts';
import { runProcess } from '../command.ts';

/** Runs a release's commands, each at once. It is for the host to make them wait their turn. */
export class CommandCaller implements ToolCaller {
  private readonly surroundings: CallContext;
  private readonly running = new Set<AbortController>();

  constructor(surroundings: CallContext) {
    this.surroundings = surroundings;
  }

  call(call: PreparedCall, done: CallCallback): CallHandle {
    const { valueBytes } = this.surroundings.limits;
    const input = checkSize(`The input of ${call.tool.name}`, JSON.stringify(call.input), valueBytes);
    const controller = new AbortController();
    if (this.running.add(controller).size === 1) process.on('exit', this.close);
    void runProcess(call, input, this.surroundings, controller.signal)
      .then(
        (value) => ({ value }),
        (error) => ({ error: toCallFailure(error) }),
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
