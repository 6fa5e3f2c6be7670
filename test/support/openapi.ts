import SwaggerParser from '@apidevtools/swagger-parser';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';

/** Checks the document, and that each reply fits it with no field left out. Gives the operations that never succeeded. */
export async function checkReplies(document, replies) {
  await SwaggerParser.validate(structuredClone(document));
  const tighten = (_, part) =>
    part?.type === 'object' && part.properties ? { additionalProperties: false, ...part } : part;
  const { paths, components } = JSON.parse(JSON.stringify(document), tighten);
  const ajv = addFormats(new Ajv2020({ strict: false }));
  const unseen = new Set(
    Object.values(paths).flatMap((methods) => Object.values(methods).map((each) => each.operationId)),
  );
  const checks = new Map();
  for (const { method, path, status, body } of replies) {
    const template = Object.keys(paths).find((each) =>
      RegExp(`^${each.replace(/\{\w+\}/g, '[^/]+')}$`).test(path.split('?')[0]),
    );
    const operation = paths[template]?.[method.toLowerCase()];
    if (!operation) {
      expect([401, 404, 405]).toContain(status);
      continue;
    }
    const response = operation.responses[status];
    const schema = status === 204 ? response && {} : response?.content['application/json'].schema;
    expect(schema, `${status} from ${method} ${path}`).toBeDefined();
    const key = JSON.stringify(schema);
    if (!checks.has(key)) checks.set(key, ajv.compile({ ...schema, components }));
    const fits = checks.get(key);
    expect(fits(body) || fits.errors, `${status} from ${method} ${path}`).toBe(true);
    if (status < 300) unseen.delete(operation.operationId);
  }
  return [...unseen];
}
