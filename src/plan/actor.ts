// A run that an MCP client starts is recorded under the name of the person behind it, with a prefix.

/** No token's name has a colon. */
const MCP_PREFIX = 'mcp:';

export function mcpActor(person: string): string {
  return MCP_PREFIX + person;
}

/** Who answers for a run, and the agent that started it for them, if one did. */
export function parseActor(actor: string): { person: string; agent: string | null } {
  const isClient = actor.startsWith(MCP_PREFIX);
  return isClient ? { person: actor.slice(MCP_PREFIX.length), agent: actor } : { person: actor, agent: null };
}
