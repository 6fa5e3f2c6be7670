import { quote } from '../../expr/show.ts';
import { canonicalJson, type Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { childOf } from '../../schema/pointer.ts';
import { Inexpressible, unlessInexpressible } from '../omission.ts';
import { entriesOf } from './document.ts';
import { isJson, type Media, mediaOf, type Request } from './request.ts';

const TEXT = /^text\/|[/+](xml|ya?ml|x-yaml|x-ndjson|jsonl|jwt|javascript|x-www-form-urlencoded)$/;

/** The schema of whatever a success gives, if the document says it of each. Asks for the media type that it describes. */
export function outputOf(request: Request, responses: Value, method: string): Schema | undefined {
  if (method === 'HEAD') return undefined;
  const accepted = new Set<string>();
  const schemas = entriesOf(responses, 'responses')
    .filter(([status]) => status.startsWith('2'))
    .map(([status, response]): Schema | undefined => {
      if (status === '204' || status === '205') return { type: 'null' };
      const medium = readable(mediaOf(request.document.object(response, 'a response').content));
      if (medium) accepted.add(medium.type);
      if (!medium || !isJson(medium)) return medium && { type: 'string' };
      const omit = (reason: string): void => request.omit(`the schema of its reply, since ${reason}`);
      return medium.schema ? unlessInexpressible(() => request.convert(medium.schema, 'response'), omit) : undefined;
    });
  if ([...accepted].some((type) => type !== 'application/json' && !type.includes('*')))
    request.headers.push({ name: 'Accept', code: quote([...accepted].join(', ')) });
  if (schemas.includes(undefined)) return undefined;
  const distinct = [...new Map(schemas.map((schema) => [canonicalJson(schema), schema as Schema])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : distinct[0];
}

function readable(media: Media[]): Media | undefined {
  const found =
    media.find((one) => isJson(one) && childOf(one.schema, 'format') !== 'binary') ??
    media.find(({ type }) => TEXT.test(type));
  if (found || media.length === 0) return found;
  throw new Inexpressible(`its reply is ${media.map(({ type }) => type).join(' or ')}, not JSON or text`);
}
