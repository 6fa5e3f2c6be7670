// Describes the workflows and skills of a release as MCP tools.
import type { Tool as McpTool } from '@modelcontextprotocol/server';
import { type FunctionParameters, functionParametersOf } from '../../engine/agent/parameters.ts';
import { describeForModel } from '../../engine/agent/toolset.ts';
import type { Definition, Skill, Workflow } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { callGraphOf } from '../../runtime/core/authorization.ts';
import { wireName } from '../../runtime/models/client/functions.ts';
import { RUN_TOOLS, runResultSchema } from './run-tools.ts';

/** A workflow or a skill as an MCP client sees it. */
export interface RoutineTool {
  routine: Workflow | Skill;
  parameters: FunctionParameters;
  tool: McpTool;
}

/** Clients of older MCP revisions read a schema as draft-07 unless it names its dialect. */
const DIALECT = 'https://json-schema.org/draft/2020-12/schema';

const toolsByPlan = new WeakMap<Plan, Map<string, RoutineTool>>();

/** The tools for a plan's workflows and skills, by the name that a client calls. The result is cached. */
export function routineToolsOf(plan: Plan): Map<string, RoutineTool> {
  const tools = toolsByPlan.get(plan) ?? buildRoutineTools(plan);
  toolsByPlan.set(plan, tools);
  return tools;
}

function buildRoutineTools(plan: Plan): Map<string, RoutineTool> {
  const definitions = plan.definitions();
  const graph = callGraphOf(plan);
  const tools = new Map<string, RoutineTool>();
  // Workflows come first, so if a skill has the same name as a workflow, the skill's tool is the one that is renamed.
  for (const routine of definitions
    .filter(isExposed)
    .sort((a, b) => Number(a.kind === 'skill') - Number(b.kind === 'skill'))) {
    let name = wireName(routine.name);
    while (tools.has(name) || RUN_TOOLS.has(name)) name = wireName(`${routine.kind}_${name}`);
    const effects = graph
      .calleesOf(routine)
      .map((ref) => plan.find(ref))
      .flatMap((callee) => (callee?.kind === 'tool' ? callee.effect : []));
    const parameters = functionParametersOf(routine.input, []);
    const tool = {
      name,
      title: routine.name,
      description: describeForModel(routine) || `Runs the ${routine.kind} ${routine.name}.`,
      inputSchema: { $schema: DIALECT, ...parameters.schema, type: 'object' },
      outputSchema: runResultSchema(routine.output),
      annotations: {
        readOnlyHint: effects.every((effect) => effect === 'read'),
        destructiveHint: effects.includes('destructive'),
      },
    } as McpTool;
    tools.set(name, { routine, parameters, tool });
  }
  return tools;
}

function isExposed(definition: Definition): definition is Workflow | Skill {
  return (
    !definition.deprecated && (definition.kind === 'workflow' || (definition.kind === 'skill' && !definition.abstract))
  );
}
