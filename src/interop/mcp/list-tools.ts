// Connects to one of the catalog's MCP servers to list its tools.
import type { Tool as ServerTool } from '@modelcontextprotocol/client';
import type { JsonObject } from '../../expr/value.ts';
import { type Plan, secretsOfPlan } from '../../plan/plan.ts';
import { serverNamed } from '../../plan/settings.ts';
import { UserError } from '../../plan/user-error.ts';
import { readEnvironment } from '../../runtime/calls/environment.ts';
import { toCallFailure } from '../../runtime/calls/failure.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { resolveMcpEndpoint } from '../../runtime/tools/mcp/caller.ts';
import { McpConnection } from '../../runtime/tools/mcp/client/connection.ts';

export type { ServerTool };

/**
 * Starts or connects to a server of the catalog in `directory`, and lists its tools. Secrets are scrubbed from the
 * result.
 */
export async function listServerTools(
  directory: string,
  plan: Plan,
  name: string,
  env?: string,
): Promise<ServerTool[]> {
  const { settings } = plan;
  const server = serverNamed(settings, name);
  if (!server) {
    const known = Object.keys(settings.servers).join(', ') || 'none';
    const advice = 'Name it under `servers` in tenon.yaml, with its `command` or `url`.';
    throw new UserError(`There is no server ${JSON.stringify(name)}. The catalog has: ${known}. ${advice}`);
  }
  validateEnvironment(plan, env);
  const vars = env === undefined ? settings.vars : (settings.environments[env] as JsonObject);
  const environment = readEnvironment(secretsOfPlan(plan));
  let connection: McpConnection | undefined;
  try {
    connection = new McpConnection(
      resolveMcpEndpoint(name, server, vars, { environment, files: directory, ...settings }),
    );
    return environment.scrubber.json(await connection.listTools()) as ServerTool[];
  } catch (error) {
    throw new UserError(environment.scrubber.text(toCallFailure(error).message));
  } finally {
    await connection?.close();
  }
}
