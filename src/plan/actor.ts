// A run's actor is the name of whoever started it. A run that an MCP client starts is recorded under the name of the
// client's user with a prefix, such as `mcp:ada`.

/** The prefix cannot clash with a person, because a token's name never contains a colon. */
const MCP_PREFIX = 'mcp:';

export function mcpActor(person: string): string {
  return MCP_PREFIX + person;
}

/** Splits an actor into the person responsible for the run and the agent, if any, that started it for them. */
export function parseActor(actor: string): { person: string; agent: string | null } {
  const isClient = actor.startsWith(MCP_PREFIX);
  return isClient ? { person: actor.slice(MCP_PREFIX.length), agent: actor } : { person: actor, agent: null };
}
