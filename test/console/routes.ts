// What the console needs of the API. It runs on the embedded host and on Temporal.
import { expect, test } from 'vitest';
import { strings } from '../support/schemas.ts';
import { refusal } from '../support/server.ts';

const review = { id: 'review', approval: { approvers: ['finance'] } };

export const WORKFLOWS = {
  echo: { input: strings('text'), steps: [{ id: 'same', value: '${{ input }}' }] },
  other: { input: strings('text'), steps: [{ id: 'same', value: 1 }] },
  ask: [review],
  hurry: [{ ...review, timeout: '2h' }],
  inside: [{ id: 'group', timeout: '1h', steps: [review, { id: 'ci', wait: { event: 'built' }, timeout: '3h' }] }],
};

export function testRoutes(serverOf) {
  test('a start that is sent again with its id makes one run', async () => {
    const server = serverOf();
    const [ada, sam] = [await server.user('ada'), await server.user('sam')];
    const body = { workflow: 'echo', input: { text: 'a' }, id: 'first' };
    const replies = await Promise.all([1, 2, 3].map(() => ada.post('/api/runs?wait=1m', body)));
    const { id } = replies[0].body;
    expect(replies).toMatchObject(Array(3).fill({ status: 200, body: { id, key: null, output: { text: 'a' } } }));
    for (const change of [{ input: { text: 'b' } }, { workflow: 'other' }, { key: 'k' }]) {
      expect(await ada.post('/api/runs', { ...body, ...change })).toMatchObject(refusal(409, `started run ${id}`));
    }
    expect((await sam.post('/api/runs', body)).body).toMatchObject({ actor: 'sam' });
    const keyed = await ada.run('echo', body.input, { id: 'second', key: 'k' });
    expect(keyed.id).not.toBe(id);
    for (const again of ['second', 'third']) {
      expect((await ada.run('echo', body.input, { id: again, key: 'k' })).id).toBe(keyed.id);
    }
  });

  test('a wait tells what became of it, to whoever may approve it or see its run', async () => {
    const server = serverOf();
    const { admin } = server;
    const clerk = await server.user('clerk', '--role', 'finance', '--can', 'decide');
    const stranger = await server.user('stranger', '--can', 'decide');
    const runs = await Promise.all([1, 2, 3].map(() => admin.run('ask')));
    const paths = runs.map(({ waiting }) => `/api/waits/${waiting[0].id}`);
    expect((await clerk.get(paths[0])).body).toMatchObject({ status: 'open', by: null });
    await admin.post(`${paths[0]}/approve?wait=1m`);
    await clerk.post(`${paths[1]}/reject?wait=1m`, { comment: 'Too much.' });
    await admin.post(`/api/runs/${runs[2].id}/cancel?wait=1m`);
    expect(await Promise.all(paths.map(async (path) => (await clerk.get(path)).body))).toMatchObject([
      { status: 'approved', by: 'administrator', comment: null },
      { status: 'rejected', by: 'clerk', comment: 'Too much.' },
      { status: 'withdrawn', by: null },
    ]);
    expect((await stranger.get(paths[1])).status).toBe(403);
    expect((await admin.get(`/api/waits/${runs[0].id}.99`)).status).toBe(404);
  });

  test('a wait has the deadline of the timeout that will end it', async () => {
    const { admin } = serverOf();
    const hoursOf = ({ started_at, waiting: [{ deadline }] }) =>
      deadline && Math.round((Date.parse(deadline) - Date.parse(started_at)) / 3_600_000);
    expect(hoursOf(await admin.run('hurry'))).toBe(2);
    // The timeout of a group stands still during an approval, but not during a wait for an event.
    const inside = await admin.run('inside');
    expect(hoursOf(inside)).toBeUndefined();
    expect(hoursOf((await admin.post(`/api/waits/${inside.waiting[0].id}/approve?wait=1m`)).body)).toBe(1);
  });
}
