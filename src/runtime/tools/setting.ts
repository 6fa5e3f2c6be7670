import { evaluate } from '../../expr/evaluate.ts';
import type { Expr } from '../../expr/tree.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { ProcessEnvironment } from '../calls/environment.ts';
import { CallError } from '../calls/failure.ts';

/** Computes the keys of one model or server. What it throws names the key in tenon.yaml. */
export interface SettingReader {
  value<T>(key: string, expr: Expr | undefined): T;
  url(expr: Expr | undefined): string | undefined;
}

export function settingReader(owner: string, vars: JsonObject, environment: ProcessEnvironment): SettingReader {
  const value = <T>(key: string, expr: Expr | undefined): T => {
    const roots: JsonObject = { vars, ...environment.readBy(`${owner}.${key} in tenon.yaml`, [expr]) };
    return (expr && evaluate(expr, { name: (name) => roots[name], step: () => undefined })) as T;
  };
  return {
    value,
    url(expr) {
      const url = value<string | undefined>('url', expr);
      if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return url;
      throw new CallError('invalid_request', `${owner}.url in tenon.yaml must be an http or https URL, not "${url}".`);
    },
  };
}
