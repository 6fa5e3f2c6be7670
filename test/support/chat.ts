// Reads replies from the library's `chat()`.

/** A promise that the test resolves with `open()`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

/** Reads a whole reply. `streamed` is its text events joined, and `onEvent` hears of each event as it comes. */
export async function readReply(reply, onEvent = () => {}) {
  const events = [];
  for await (const event of reply) {
    events.push(event);
    await onEvent(event);
  }
  const streamed = events.flatMap((event) => (event.type === 'text' ? event.text : [])).join('');
  return { ...events[0], ...events.at(-1), events, streamed };
}

/** A request's messages, other than the system's, as short lines. */
export function linesOf({ messages }) {
  return messages
    .filter(({ role }) => role !== 'system')
    .map(({ role, content, tool_calls: calls = [] }) =>
      [`${role}:`, content, ...calls.map((call) => `${call.function.name}()`)].filter(Boolean).join(' '),
    );
}
