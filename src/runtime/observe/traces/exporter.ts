// The worker thread that sends spans to an OpenTelemetry collector. scripts/build.ts bundles it separately; see
// span-queue.ts.
import { subscribe } from 'node:diagnostics_channel';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import { parentPort, workerData } from 'node:worker_threads';
import { type HrTime, type SpanContext, SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import type { ReadableSpan } from '@opentelemetry/sdk-trace';
import { proxyFor } from '../../network/proxy.ts';
import { proxyAgent } from '../../network/send.ts';
import { otlp, type TraceSettings } from './settings.ts';
import type { SpanAttributes, TraceSpan } from './span.ts';

/** The result of sending a batch. While `isFinal` is false, the exporter is still retrying. */
export interface ExportResult {
  isFinal: boolean;
  problem?: string;
}

const { protocol, origin }: TraceSettings = workerData;
const collector = new URL(origin);
const proxy = proxyFor(collector);
const options = { httpAgentOptions: proxy && (() => proxyAgent(proxy, collector, readCertificates())) };
const exporter = protocol === 'http/json' ? new JsonExporter(options) : new ProtobufExporter(options);
const instrumentationScope = { name: 'tenon' };
const resource = defaultResource()
  .merge(resourceFromAttributes({ 'service.name': 'tenon' }))
  .merge(detectResources({ detectors: [envDetector] }));

const report = (result: ExportResult): void => parentPort?.postMessage(result);

parentPort?.on('message', (spans: TraceSpan[]) => {
  exporter.export(spans.map(toReadableSpan), ({ error }) =>
    report({ isFinal: true, problem: error && describeError(error) }),
  );
});

// The exporter reports a refused connection only after its retries, and a command should not wait that long to exit.
subscribe('net.client.socket', (message) => {
  const { socket } = message as { socket: Socket };
  const reportError = (error: Error): void => report({ isFinal: false, problem: describeError(error) });
  socket.once('error', reportError).once('connect', () => socket.off('error', reportError));
});

/** The exporter reads these files only for an agent that it makes itself. */
function readCertificates(): SecureContextOptions {
  const [ca, cert, key] = ['CERTIFICATE', 'CLIENT_CERTIFICATE', 'CLIENT_KEY']
    .map(otlp)
    .map((path) => path && readFileSync(path));
  return { ca, cert, key };
}

function describeError({ code, message }: Error & { code?: string | number }): string {
  return typeof code === 'number' ? `it answered ${code}` : (code ?? message);
}

function toReadableSpan(span: TraceSpan): ReadableSpan {
  const { trace, id, parent, start, end, error } = span;
  const contextOf = (spanId: string): SpanContext => ({ traceId: trace, spanId, traceFlags: TraceFlags.SAMPLED });
  return {
    name: span.name,
    kind: span.isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
    spanContext: () => contextOf(id),
    parentSpanContext: parent === undefined ? undefined : contextOf(parent),
    startTime: toHrTime(start),
    endTime: toHrTime(end),
    duration: toHrTime(end - start),
    ended: true,
    status: { code: error === undefined ? SpanStatusCode.UNSET : SpanStatusCode.ERROR },
    attributes: withoutUndefined({ ...span.attributes, 'error.type': error }),
    events: span.events.map(({ name, at, attributes }) => ({
      name,
      time: toHrTime(at),
      attributes: withoutUndefined(attributes),
    })),
    links: [],
    resource,
    instrumentationScope,
    droppedAttributesCount: 0,
    droppedEventsCount: span.droppedEvents,
    droppedLinksCount: 0,
  };
}

function toHrTime(milliseconds: number): HrTime {
  return [Math.floor(milliseconds / 1_000), (milliseconds % 1_000) * 1_000_000];
}

function withoutUndefined(attributes: SpanAttributes): SpanAttributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}
