// Checks which definitions take part in a conversation: that none calls a chat with a state, and that those which use a
// conversation can be in one.
import { callsOf } from '../../plan/call-graph.ts';
import { reachable } from '../../plan/collections.ts';
import { type ConversationKey, conversationUsesOf } from '../../plan/conversation-use.ts';
import { refKey } from '../../plan/reference.ts';
import { isMountPath } from '../../source/mounts.ts';
import { childPlace, keyPlace, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DefinitionSummary, TrackedCatalog } from '../draft.ts';

const WITHOUT_CHAT: Record<ConversationKey, string> = {
  say: 'writes only to the timeline',
  speak: 'writes only to the timeline',
  history: 'is always empty',
};

export function checkChatLinks(catalog: TrackedCatalog, report: Reporter): void {
  const byKey = new Map(catalog.summaries().map((summary) => [summary.key, summary]));
  checkCallsOfChats(catalog, byKey, report);
  checkUsesOutsideChats(catalog, byKey, report);
}

function checkCallsOfChats(catalog: TrackedCatalog, byKey: Map<string, DefinitionSummary>, report: Reporter): void {
  const hasState = (key: string): boolean => byKey.get(key)?.hasChatState === true;
  for (const { key, calls } of byKey.values()) {
    if (!calls?.some(hasState)) continue;
    for (const { target } of callsOf(catalog.definition(key))) {
      if (!hasState(refKey(target))) continue;
      report({
        code: 'invalid-value',
        at: catalog.origins.of(target),
        message: `The ${target.kind} \`${target.name}\` has a chat with \`state\`, so no other definition can call it.`,
        hint: 'A state belongs to the definition that the user talks to. Keep it there, and pass its fields under `with`.',
      });
    }
  }
}

function checkUsesOutsideChats(catalog: TrackedCatalog, byKey: Map<string, DefinitionSummary>, report: Reporter): void {
  const all = [...byKey.values()];
  // What a definition with an error would have called is not known.
  if (all.some(({ isBroken, calls }) => isBroken || calls?.some((target) => !byKey.has(target)))) return;
  const chats = all.flatMap(({ key, hasChat }) => (hasChat ? key : []));
  const inChats = reachable(chats, (key) => [...(byKey.get(key)?.calls ?? []), byKey.get(key)?.base ?? []].flat());
  for (const summary of all) {
    if (!summary.usesConversation || inChats.has(summary.key)) continue;
    const definition = catalog.definition(summary.key);
    for (const { action, key } of conversationUsesOf(definition)) {
      const place = catalog.origins.of(action);
      // A pack offers its definitions to any catalog, and an inherited step is reported in the skill that has it.
      if (isMountPath(place.file) || place.file !== catalog.origins.of(definition).file) continue;
      report({
        code: 'outside-chat',
        severity: 'warning',
        at: keyPlace(key === 'say' ? place : childPlace(place, key)),
        message: `No definition with \`chat\` reaches this \`${key}\`, so it ${WITHOUT_CHAT[key]}.`,
        hint: 'Put `chat: true` on the workflow or agent that people talk to.',
      });
    }
  }
}
