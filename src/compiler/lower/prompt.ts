import type { Expr } from '../../expr/tree.ts';
import type { RawAgent, RawMessage } from '../../plan/format/agent.ts';
import { childPlace, keyPlace, type Place } from '../diagnostics/finding.ts';
import type { Lowering } from './lowering.ts';

/** A prompt as one expression, with the text of its files put in. */
export function lowerPrompt(raw: RawAgent['prompt'], place: Place, lowering: Lowering): Expr | undefined {
  if (lowering.isDamaged(place)) return lowering.placeholderExpression(place);
  if (!Array.isArray(raw)) return raw === undefined ? undefined : textOf(raw, place, lowering);
  const items = raw.map((message, index) => lowerMessage(message, childPlace(place, index), lowering));
  return lowering.origins.set({ t: 'list', items }, place);
}

function lowerMessage({ role, content }: RawMessage, place: Place, lowering: Lowering): Expr {
  const at = childPlace(place, 'content');
  const parts = (list: Extract<typeof content, unknown[]>): Expr[] =>
    list.map(({ text, image }, index) => {
      const part = childPlace(at, index);
      if ((text === undefined) === (image === undefined)) {
        lowering.report({ code: 'invalid-value', at: part, message: 'A part has either `text` or `image`.' });
        return lowering.placeholderExpression(part);
      }
      const key = text === undefined ? 'image' : 'text';
      return objectOf({ [key]: textOf(text ?? image ?? '', childPlace(part, key), lowering) }, part, lowering);
    });
  const fields = {
    role: lowering.expression(role, childPlace(place, 'role')) as Expr,
    content: Array.isArray(content)
      ? lowering.origins.set<Expr>({ t: 'list', items: parts(content) }, at)
      : textOf(content, at, lowering),
  };
  return objectOf(fields, place, lowering);
}

function textOf(raw: string | { file: string }, place: Place, lowering: Lowering): Expr {
  return lowering.template(raw, place) ?? lowering.placeholderExpression(place);
}

function objectOf(fields: Record<string, Expr>, place: Place, { origins }: Lowering): Expr {
  const entries = Object.entries(fields).map(([key, value]) =>
    origins.set({ key, value }, keyPlace(childPlace(place, key))),
  );
  return origins.set({ t: 'object', entries }, place);
}
