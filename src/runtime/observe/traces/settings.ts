import { proxyFor } from '../../network/proxy.ts';

const PROTOCOLS = ['http/protobuf', 'http/json'] as const;

/** The settings that Tenon itself reads from OpenTelemetry's standard variables. The exporter reads the rest. */
export interface TraceSettings {
  protocol: (typeof PROTOCOLS)[number];
  /** The collector, without a path or credentials. */
  origin: string;
  /** The share of runs that are traced. */
  ratio: number;
}

const read = (name: string): string | undefined => process.env[`OTEL_${name}`]?.trim() || undefined;
export const otlp = (name: string): string | undefined =>
  read(`EXPORTER_OTLP_TRACES_${name}`) ?? read(`EXPORTER_OTLP_${name}`);

/** Returns undefined if no traces are to be sent. An invalid setting causes a warning, and stops no run. */
export function readTraceSettings(warn: (text: string) => void): TraceSettings | undefined {
  const endpoint = otlp('ENDPOINT');
  if (endpoint === undefined || read('SDK_DISABLED')?.toLowerCase() === 'true') return undefined;
  if (!/\botlp\b/i.test(read('TRACES_EXPORTER') ?? 'otlp')) return undefined;
  const refuse = (reason: string): undefined => void warn(`No traces are sent: ${reason}.`);

  // The exporter would silently use its default endpoint in place of a URL that it cannot parse.
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    return refuse('the OTLP endpoint must be a URL that begins with http:// or https://');
  }
  try {
    proxyFor(new URL(endpoint));
  } catch (error) {
    return void warn(`No traces are sent. ${(error as Error).message}`);
  }
  const asked = otlp('PROTOCOL')?.toLowerCase() ?? PROTOCOLS[0];
  const protocol = PROTOCOLS.find((each) => each === asked);
  if (!protocol)
    return refuse(`the OTLP protocol must be ${PROTOCOLS.join(' or ')} (port 4318 as a rule), not ${asked}`);
  const ratio = sampledRatio();
  if (ratio >= 0 && ratio <= 1) return { protocol, origin: new URL(endpoint).origin, ratio };
  return refuse('OTEL_TRACES_SAMPLER must be always_on, always_off, or traceidratio with an argument from 0 to 1');
}

/** A run has no parent span, so a sampler that asks the parent first is the same as one that does not. */
function sampledRatio(): number {
  const sampler = (read('TRACES_SAMPLER') ?? 'always_on').toLowerCase().replace(/^parentbased_/, '');
  if (sampler === 'traceidratio') return Number(read('TRACES_SAMPLER_ARG') ?? 1);
  return sampler === 'always_on' ? 1 : sampler === 'always_off' ? 0 : Number.NaN;
}
