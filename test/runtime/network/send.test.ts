import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { send } from '../../../src/runtime/network/send.ts';

test('only a request that changes nothing is sent again when a kept connection turns out to be closed', async () => {
  const used = new WeakSet();
  const server = createServer(({ socket }, response) =>
    used.has(socket) ? socket.destroy() : used.add(socket) && response.end('ok'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = new URL(`http://127.0.0.1:${server.address().port}`);
  const post = async (isRepeatable) => {
    const reply = await text((await send(url, { method: 'POST', headers: {}, isRepeatable })).body);
    // The connection goes back to the pool on a later tick.
    await new Promise(setImmediate);
    return reply;
  };
  expect([await post(true), await post(true), await post(true)]).toEqual(['ok', 'ok', 'ok']);
  await expect(post(false)).rejects.toThrow('socket hang up');
});
