// Finds a loopback port for a server that a script starts.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** Returns the wanted port, or any if that is 0. Throws if it is in use. */
export async function freePort(wanted = 0): Promise<number> {
  const probe = createServer().listen(wanted, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
