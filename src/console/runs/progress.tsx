// The two panels that show a run's progress: its graph and its timeline. Selecting a step in the graph filters the
// timeline to that step.
import type { VNode } from 'preact';
import type { Run } from '../../runtime/core/runtime.ts';
import type { DefinitionResponse } from '../api/types.ts';
import { useDefinitions } from '../catalog/catalog-page.tsx';
import { Panel } from '../components/page.tsx';
import { LoadBoundary } from '../components/status.tsx';
import { GraphView } from '../graph/view.tsx';
import { setQuery } from '../routing.ts';
import { Timeline } from './timeline.tsx';
import { isFailureOrigin, type TimelineSpans } from './trace.ts';

interface ProgressProps {
  run: Run;
  trace: TimelineSpans;
  step?: string;
}

export function RunGraph({ run, trace, step }: ProgressProps): VNode {
  const load = useDefinitions<DefinitionResponse>([run.kind, run.name], run.release);
  const states = trace.states(run.status);
  const current = run.error?.step ?? trace.spans.findLast(({ outcome }) => !outcome)?.step;
  return (
    <Panel title="Graph" flush>
      <LoadBoundary load={load}>
        {({ graph }) => (
          <GraphView
            graph={graph}
            states={run.kind === 'tool' || run.pruned_at ? undefined : states}
            selected={step}
            release={run.release}
            keptInView={graph.nodes.findLast(({ id }) => isWithin(current ?? '', id))?.id}
            onSelect={({ id }) => setQuery({ step: id === step ? '' : id })}
          />
        )}
      </LoadBoundary>
    </Panel>
  );
}

/** Whether `address` is the step itself or a step in something that it calls: `pay/charge` is within `pay`. */
const isWithin = (address: string, step: string): boolean => address === step || address.startsWith(`${step}/`);

export function TimelinePanel({
  run,
  trace,
  step,
  failed,
  now,
}: ProgressProps & { failed: boolean; now: number }): VNode {
  const all = step ? trace.spans.filter((span) => isWithin(span.step, step)) : trace.spans;
  const failures = all.filter(({ outcome }) => outcome === 'failed');
  const spans = failed ? failures : all;
  const errorSpan = trace.spanOfError(run.error);
  const open = failed
    ? (failures.find((span) => span === errorSpan) ?? failures.find(isFailureOrigin))
    : step
      ? spans[0]
      : undefined;
  const filters = (
    <div class="row">
      {(failed || failures.length > 0) && (
        <button type="button" class="small" onClick={() => setQuery({ failed: failed ? '' : 'true' })}>
          {failed ? 'Show every outcome' : `Show only what failed (${failures.length})`}
        </button>
      )}
      {step && (
        <button type="button" class="small" onClick={() => setQuery({ step: '' })}>
          Show all steps
        </button>
      )}
    </div>
  );
  const emptyMessage = failed
    ? 'Nothing has failed here.'
    : step
      ? 'This step has not run.'
      : 'There are no steps to show.';
  return (
    <Panel title={step ? `Timeline of ${step}` : 'Timeline'} aside={filters} flush>
      <Timeline key={`${step} ${failed} ${open?.index}`} run={run} spans={spans} now={now} open={open} />
      {spans.length === 0 && <p class="padded hint">{emptyMessage}</p>}
    </Panel>
  );
}
