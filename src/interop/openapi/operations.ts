// Lists the operations of an OpenAPI document, and names the tool for each.
import type { JsonObject } from '../../expr/value.ts';
import { safeNames } from '../names.ts';
import { catchUnsupported, type Omission, UnsupportedError } from '../omission.ts';
import { entriesOf, type OpenApiDocument, textOf } from './document.ts';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'];

export interface Operation {
  name: string;
  /** Its operationId, or else words from its method and path. */
  id: string;
  /** Such as `GET /pets/{id}`. */
  route: string;
  method: string;
  path: string;
  tags: string[];
  own: JsonObject;
  pathItem: JsonObject;
}

export function operationsOf(document: OpenApiDocument, prefix: string, omissions: Omission[]): Operation[] {
  const attempt = <T>(at: string, work: () => T[]): T[] =>
    catchUnsupported(work, (reason) => omissions.push({ at, reason: `all of it, since ${reason}` })) ?? [];
  const found = attempt('paths', () => entriesOf(document.root.paths, 'it')).flatMap(([path, item]) =>
    attempt(path, () => {
      if (!path.startsWith('/')) throw new UnsupportedError('a path must start with /');
      const pathItem = document.object(item ?? {}, 'it');
      return Object.keys(pathItem)
        .filter((key) => METHODS.includes(key.toLowerCase()))
        .flatMap((key) => {
          const [method, route] = [key.toUpperCase(), `${key.toUpperCase()} ${path}`];
          return attempt(route, () => {
            const own = document.object(pathItem[key], 'it');
            const tags = Array.isArray(own.tags) ? own.tags.flatMap((tag) => textOf(tag) ?? []) : [];
            return [
              { id: textOf(own.operationId) ?? idFromRoute(method, path), route, method, path, tags, own, pathItem },
            ];
          });
        });
    }),
  );
  const uses = new Map<string, number>();
  for (const { id } of found) uses.set(id, (uses.get(id) ?? 0) + 1);
  const preferredName = ({ id, route }: { id: string; route: string }): string =>
    prefix + (uses.get(id) === 1 ? id : `${id} ${route}`);
  const names = safeNames(found.map(preferredName));
  return found.map((one) => ({ ...one, name: names.get(preferredName(one)) as string }));
}

function idFromRoute(method: string, path: string): string {
  return [method.toLowerCase(), ...path.replaceAll('{', 'by/').split(/[/}]+/)].filter(Boolean).join('_');
}
