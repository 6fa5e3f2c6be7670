import type { Plan } from '../../plan/plan.ts';
import { ALL_SENSITIVE, type RunSensitivity, sensitivityOf } from '../../sensitive/index.ts';
import type { Run, Runtime, Viewer } from '../core/runtime.ts';
import { maskEntry, maskRun } from './masking.ts';

/** The same runs with their sensitive data masked. It serves any back end that can give a release's plan. */
export function withMasking(real: Runtime, planOf: (release: string) => Plan): Runtime {
  function marksOf(run: Run): RunSensitivity {
    try {
      return sensitivityOf(planOf(run.release)).ofRun(run);
    } catch {
      // A run can still be looked at when its release is lost, but nothing says what may be shown.
      return ALL_SENSITIVE;
    }
  }

  function show(run: Run, viewer: Viewer = {}): Run {
    let marks: RunSensitivity | undefined;
    return viewer.reveal || run.pruned_at ? run : maskRun(() => (marks ??= marksOf(run)), run, viewer);
  }

  return {
    start: async (request) => show(await real.start(request), { actor: request.actor }),
    run: async (request) => show(await real.run(request), { actor: request.actor }),
    follow: async (run, patience, viewer) => show(await real.follow(run, patience), viewer),
    get: async (run, viewer) => show(await real.get(run), viewer),
    list: async (filter, viewer) => (await real.list(filter)).map((run) => show(run, viewer)),
    async timeline(run, viewer) {
      if (viewer?.reveal) return real.timeline(run);
      const found = await real.get(run);
      const marks = marksOf(found);
      return (await real.timeline(found.id)).map((entry) => maskEntry(marks, entry));
    },
    async *subscribe(run, signal, viewer) {
      const found = await real.get(run);
      const marks = viewer?.reveal ? undefined : marksOf(found);
      for await (const entry of real.subscribe(found.id, signal)) yield marks ? maskEntry(marks, entry) : entry;
    },
    approve: async (wait, decision) => show(await real.approve(wait, decision), { actor: decision.actor }),
    reject: async (wait, decision) => show(await real.reject(wait, decision), { actor: decision.actor }),
    send: (event) => real.send(event),
    cancel: async (run, actor) => show(await real.cancel(run, actor), { actor }),
    resume: async (run, actor) => show(await real.resume(run), { actor }),
    close: (options) => real.close(options),
  };
}
