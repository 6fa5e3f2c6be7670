// Talks in several conversations until it is killed, as a client that sends a message again until its reply has come.
// With `finish`, it only sends those again, and prints the stored conversations.
import { appendFileSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const [bundle, user, mode] = process.argv.slice(2);
const CONVERSATIONS = ['a', 'b', 'c'];
const { open } = await import(pathToFileURL(bundle));
const tenon = await open({ state: 'state' });
const actor = { name: user };

/** The line break comes first, since a kill may tear a line. */
const log = (line) => appendFileSync(`${user}.log`, `\n${JSON.stringify({ pid: process.pid, ...line })}`);
log({ type: 'open' });
const logged = readFileSync(`${user}.log`, 'utf8')
  .split('\n')
  .flatMap((line) => (line.endsWith('}') ? JSON.parse(line) : []));

/** Resolves once the message is accepted, with a promise of its reply's end. */
async function send(conversation, number, previous) {
  log({ type: 'sent', conversation, number });
  const reply = tenon.chat('talk', `Message ${number}`, { conversation, id: String(number), actor });
  const { run } = (await reply.next()).value;
  const readToEnd = async () => {
    const status = await read(reply, { conversation, number }).catch((error) => resumeIfSetAside(run, error));
    if (status !== 'waiting') return;
    // The run was set aside, or waits for its turn behind one that was.
    await previous?.ended;
    await (await send(conversation, number)).ended;
  };
  return { ended: readToEnd() };
}

async function read(reply, message) {
  let hasBegun = false;
  for await (const { type, part, status, text } of reply) {
    if (type === 'end') {
      log({ type, ...message, status, text });
      return status;
    }
    // The first part is a `say`, and the second is the model's.
    if (type !== 'text' || part === 0 || hasBegun) continue;
    hasBegun = true;
    log({ type: 'begun', ...message });
    if (mode !== 'finish') process.stdout.write('.');
  }
}

/** A run is set aside if two kills in a row hit its replay, as it may be their cause. An operator then resumes it. */
async function resumeIfSetAside(run, error) {
  if (!error.message.includes('is set aside')) throw error;
  log({ type: 'set aside', run });
  await tenon.resume(run);
  return 'waiting';
}

async function talk(conversation) {
  const numbersOf = (holds) =>
    logged.flatMap((line) => (line.conversation === conversation && holds(line) ? line.number : []));
  const sent = Math.max(0, ...numbersOf(({ type }) => type === 'sent'));
  const answered = new Set(numbersOf(({ status }) => status === 'completed'));
  let previous;
  for (let number = 1; number <= sent || mode !== 'finish'; number++) {
    // The last message is sent again even if it was answered.
    if (answered.has(number) && number < sent) continue;
    // Each message is sent while the one before it is still being answered.
    const current = await send(conversation, number, previous);
    await previous?.ended;
    previous = current;
  }
  await previous?.ended;
  const limit = Number.MAX_SAFE_INTEGER;
  const { messages } = sent > 0 ? await tenon.conversation(conversation, { actor, limit }) : { messages: [] };
  return { conversation, sent, messages };
}

const conversations = await Promise.all(CONVERSATIONS.map(talk));
await tenon.close();
console.log(JSON.stringify({ conversations, logged }));
