import type { Connection, ConnectionOptions } from '@temporalio/client';
import { UserError } from '../../plan/user-error.ts';
import { loadSdk } from '../sdk.ts';

const GRPC = { notFound: 5, permissionDenied: 7, unauthenticated: 16 };
const PROBE_TIMEOUT = 10_000;
/** A shared socket that has failed already gives no cause. */
const OWN_SOCKET = { 'grpc.use_local_subchannel_pool': 1 };

interface ConnectSettings {
  namespace: string;
  settings: ConnectionOptions;
}

/** A connection that has been seen to work for its namespace. */
export async function connect(address: string): Promise<ConnectSettings & { connection: Connection }> {
  if (address.trim() === '') throw new UserError('The address of Temporal is empty. Expected HOST:PORT.');
  const { Connection } = loadSdk('client');
  const { namespace, settings } = settingsFor(address);
  const connection = await Connection.connect(settings).catch(async (error: Error) => {
    throw new UserError(`Cannot reach Temporal at ${address}: ${await whyUnreachable(settings, error)}`);
  });
  await connection.workflowService.describeNamespace({ namespace }).catch(async (error) => {
    await connection.close();
    const cause = error.code === GRPC.notFound ? 'it does not exist. See TEMPORAL_NAMESPACE.' : explain(error);
    throw new UserError(`Cannot use the namespace ${namespace} of Temporal at ${address}: ${cause}`);
  });
  return { connection, namespace, settings };
}

/** The namespace, TLS and API key come from Temporal's own variables and its temporal.toml. */
function settingsFor(address: string): ConnectSettings {
  const { loadClientConnectConfig } = loadSdk('envconfig');
  try {
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig();
    return { namespace, settings: { ...connectionOptions, address } };
  } catch (error) {
    throw new UserError(`Cannot read Temporal's settings: ${rootCauseMessage(error as Error)}`);
  }
}

/** Connecting tells only that its time ran out. One bare request tells why, such as a certificate that is not trusted. */
async function whyUnreachable(settings: ConnectionOptions, error: Error): Promise<string> {
  if (error.cause) return explain(error.cause as Error);
  let probe: Connection | undefined;
  try {
    probe = loadSdk('client').Connection.lazy({ ...settings, interceptors: [], channelArgs: OWN_SOCKET });
    const { workflowService } = probe;
    await probe.withDeadline(Date.now() + PROBE_TIMEOUT, () => workflowService.getSystemInfo({}));
    return error.message;
  } catch (cause) {
    const found = explain(cause as Error);
    return settings.tls || found.includes('ECONNREFUSED') ? found : `${found} If it needs TLS, see TEMPORAL_TLS.`;
  } finally {
    await probe?.close();
  }
}

function explain(error: Error & { code?: number; details?: string }): string {
  const text = (error.details ?? rootCauseMessage(error)).replace(
    /^No connection established\. Last error: (Error: )?|[\s.:]*(Resolution note:.*)?$/gs,
    '',
  );
  const isRefused = error.code === GRPC.unauthenticated || error.code === GRPC.permissionDenied;
  return isRefused ? `${text}. See TEMPORAL_API_KEY.` : `${text}.`;
}

export function rootCauseMessage(error: Error): string {
  return error.cause instanceof Error ? rootCauseMessage(error.cause) : error.message;
}
