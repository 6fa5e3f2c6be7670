// Converts the TypeScript type of a handler's input or output to JSON Schema.

import { canonicalJson, type Json, type JsonObject } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { safeName } from '../names.ts';
import type { Omission } from '../omission.ts';
import { commentBefore, commentOf, withComment } from './comments.ts';
import type { HandlerFunction } from './program.ts';
import { ts } from './typescript.packed.ts';

const { TypeFlags } = ts;
const ABSENT = TypeFlags.Undefined | TypeFlags.Void;
const MAX_DEPTH = 30;
const MAX_PARTS = 50_000;

export class SchemaWriter {
  readonly #checker: ts.TypeChecker;
  /**
   * The types that are being converted, outermost first. One that is reached again is recursive, and goes under
   * `$defs`.
   */
  readonly #stack: ts.Type[] = [];
  readonly #recursive = new Map<ts.Type, string>();
  readonly #defs: JsonObject = {};
  #parts = 0;

  constructor(
    handler: HandlerFunction,
    private readonly side: 'input' | 'output',
    private readonly omissions: Omission[],
  ) {
    this.#checker = handler.checker;
  }

  write(type: ts.Type): JsonObject {
    const schema = this.#schemaOf(type, this.side);
    // A handler that returns nothing gives null.
    const mayBeNothing = this.side === 'output' && membersOf(type).some(({ flags }) => flags & ABSENT);
    const whole = mayBeNothing
      ? unionOf(type.flags & ABSENT ? [{ type: 'null' }] : [schema, { type: 'null' }])
      : schema;
    return this.#recursive.size > 0 ? { ...whole, $defs: this.#defs } : whole;
  }

  #schemaOf(type: ts.Type, at: string): JsonObject {
    if (this.#stack.length > MAX_DEPTH || ++this.#parts > MAX_PARTS)
      this.#refuse(type, at, 'which is too large or has no end');
    const named = type.aliasSymbol ?? (type.isClassOrInterface() ? type.symbol : undefined);
    if (this.#stack.includes(type) && !this.#recursive.has(type)) {
      const name = safeName(named?.name ?? 'part');
      this.#recursive.set(
        type,
        [...this.#recursive.values()].includes(name) ? `${name}_${this.#recursive.size}` : name,
      );
    }
    if (!this.#recursive.has(type)) {
      this.#stack.push(type);
      const schema = this.#withComments(this.#structureOf(type, at), named, at);
      this.#stack.pop();
      if (!this.#recursive.has(type)) return schema;
      this.#defs[this.#recursive.get(type) as string] = schema;
    }
    return { $ref: `#/$defs/${this.#recursive.get(type)}` };
  }

  #structureOf(type: ts.Type, at: string): JsonObject {
    const checker = this.#checker;
    const { flags } = type;
    if (flags & TypeFlags.Any && type !== checker.getAnyType()) {
      if (this.side === 'input')
        throw new UserError(`The type of ${at} cannot be found. Is its file or package there?`);
      this.omissions.push({ at, reason: 'its type, which cannot be found, so any value is allowed' });
    }
    if (flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (flags & (TypeFlags.Never | ABSENT)) return { not: {} };
    if (flags & TypeFlags.Null) return { type: 'null' };
    if (type.isUnion()) return this.#unionOf(type, at);
    if (flags & TypeFlags.BooleanLiteral) return { type: 'boolean', enum: [checker.typeToString(type) === 'true'] };
    if (type.isStringLiteral() || type.isNumberLiteral()) return { type: typeof type.value, enum: [type.value] };
    if (flags & TypeFlags.StringLike) return { type: 'string' };
    if (flags & TypeFlags.NumberLike) return { type: 'number' };
    if (flags & TypeFlags.BigIntLike && this.side === 'output') return { type: ['integer', 'string'] };
    if (flags & TypeFlags.NonPrimitive) return { type: 'object' };
    if (flags & TypeFlags.Instantiable)
      return this.#schemaOf(checker.getBaseConstraintOfType(type) ?? checker.getAnyType(), at);
    // A brand, as in `string & { __brand: 'Id' }`, exists only for the checker.
    const branded =
      type.isIntersection() && type.types.find((part) => part.flags & (TypeFlags.StringLike | TypeFlags.NumberLike));
    if (branded) return this.#schemaOf(branded, at);
    if (!(flags & (TypeFlags.Object | TypeFlags.Intersection)) || type.getCallSignatures().length > 0)
      this.#refuse(type, at, 'which JSON cannot hold');
    if (checker.isArrayType(type) || checker.isTupleType(type)) return this.#listOf(type as ts.TypeReference, at);

    const toJson = this.side === 'output' && type.getProperty('toJSON');
    const [conversion] = toJson ? checker.getTypeOfSymbol(toJson).getCallSignatures() : [];
    if (conversion && type.symbol?.name === 'Date') return { type: 'string', format: 'date-time' };
    return conversion ? this.#schemaOf(conversion.getReturnType(), at) : this.#objectOf(type, at);
  }

  #unionOf(type: ts.UnionType, at: string): JsonObject {
    // The type `Status | undefined` has lost the alias `Status` and its comment. Removing `undefined` gets them back.
    const core = this.#checker.getNonNullableType(type);
    const hasNull = type.types.some(({ flags }) => flags & TypeFlags.Null);
    const members =
      core === type || core.flags & TypeFlags.Never
        ? type.types.filter(({ flags }) => !(flags & (ABSENT | TypeFlags.Null)))
        : [core];
    return unionOf([...members.map((member) => this.#schemaOf(member, at)), ...(hasNull ? [{ type: 'null' }] : [])]);
  }

  #listOf(type: ts.TypeReference, at: string): JsonObject {
    const items = this.#checker.getTypeArguments(type);
    const schemaAt = (item: ts.Type): JsonObject => this.#schemaOf(item, `${at}[]`);
    if (!this.#checker.isTupleType(type)) return { type: 'array', items: schemaAt(items[0] as ts.Type) };
    const { fixedLength, minLength, elementFlags } = type.target as ts.TupleType;
    const schemas = items.slice(0, elementFlags.length).map(schemaAt);
    const [fixed, rest] = [schemas.slice(0, fixedLength), schemas.slice(fixedLength)];
    const end: JsonObject = rest.length > 0 ? { items: unionOf(rest) } : { maxItems: fixedLength };
    return { type: 'array', ...(fixed.length > 0 && { prefixItems: fixed }), minItems: minLength, ...end };
  }

  #objectOf(type: ts.Type, at: string): JsonObject {
    const checker = this.#checker;
    const properties: [string, JsonObject][] = [];
    const required: string[] = [];
    for (const field of checker.getPropertiesOfType(type)) {
      // A JSON value has no methods, getters or private fields.
      if (
        field.flags & (ts.SymbolFlags.Method | ts.SymbolFlags.Accessor) ||
        /^__[@#]/.test(String(field.escapedName))
      ) {
        if (this.side === 'input' || this.#isBuiltIn(type.symbol)) this.#refuse(type, at, 'which JSON cannot hold');
        continue;
      }
      const [fieldType, place] = [checker.getTypeOfSymbol(field), `${at}.${field.name}`];
      if (fieldType.flags & (ABSENT | TypeFlags.Never)) continue;
      properties.push([field.name, this.#withComments(this.#schemaOf(fieldType, place), field, place)]);
      if (!(field.flags & ts.SymbolFlags.Optional) && !membersOf(fieldType).some(({ flags }) => flags & ABSENT))
        required.push(field.name);
    }
    const rest = type.getStringIndexType() ?? type.getNumberIndexType();
    const others = rest && this.#schemaOf(rest, `${at}[]`);
    return {
      type: 'object',
      ...(required.length > 0 && { required }),
      ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
      ...(others && { additionalProperties: Object.keys(others).length === 0 || others }),
    };
  }

  /**
   * Applies the comments on the aliases that a symbol is declared with, and then its own comment. The aliases are read
   * from the syntax, because the checker does not keep one such as `type Id = string`.
   */
  #withComments(schema: JsonObject, symbol: ts.Symbol | undefined, at: string): JsonObject {
    if (!symbol || this.#isBuiltIn(symbol)) return schema;
    const omit = (reason: string): void => void this.omissions.push({ at, reason });
    const written = (symbol.declarations?.[0] as { type?: ts.TypeNode } | undefined)?.type;
    return withComment(
      this.#withAliasComments(schema, written, at),
      commentBefore(symbol) ?? commentOf(symbol, this.#checker),
      symbol.name,
      omit,
    );
  }

  #withAliasComments(schema: JsonObject, node: ts.TypeNode | undefined, at: string): JsonObject {
    if (!node) return schema;
    if (ts.isUnionTypeNode(node)) {
      const [only, other] = node.types.filter(
        (one) => !(this.#checker.getTypeFromTypeNode(one).flags & (ABSENT | TypeFlags.Null)),
      );
      return other ? schema : this.#withAliasComments(schema, only, at);
    }
    if (ts.isParenthesizedTypeNode(node) || ts.isTypeOperatorNode(node))
      return this.#withAliasComments(schema, node.type, at);
    const isList = ts.isTypeReferenceNode(node) && /^(Readonly)?Array$/.test(node.typeName.getText());
    const item = ts.isArrayTypeNode(node) ? node.elementType : isList ? node.typeArguments?.[0] : undefined;
    if (item && schema.items)
      return { ...schema, items: this.#withAliasComments(schema.items as JsonObject, item, `${at}[]`) };
    const found = ts.isTypeReferenceNode(node) ? this.#checker.getSymbolAtLocation(node.typeName) : undefined;
    const symbol = found && found.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(found) : found;
    const isErasedAlias =
      symbol && symbol.flags & ts.SymbolFlags.TypeAlias && !this.#checker.getTypeFromTypeNode(node).aliasSymbol;
    return isErasedAlias ? this.#withComments(schema, symbol, at) : schema;
  }

  #isBuiltIn(symbol: ts.Symbol | undefined): boolean {
    return (symbol?.declarations ?? []).some((one) => /(^|\/)lib\.[\w.]+\.d\.ts$/.test(one.getSourceFile().fileName));
  }

  #refuse(type: ts.Type, at: string, cause: string): never {
    const hint = type.symbol?.name === 'Date' ? ' Take a string with `@format date-time`.' : '';
    throw new UserError(`${at} has the type ${this.#checker.typeToString(type)}, ${cause}.${hint}`);
  }
}

function membersOf(type: ts.Type): readonly ts.Type[] {
  return type.isUnion() ? type.types : [type];
}

/**
 * Merges alternatives into one schema. It uses `enum` or a list of types where that is equivalent, and otherwise
 * `anyOf`.
 */
function unionOf(alternatives: JsonObject[]): JsonObject {
  const schemas = [...new Map(alternatives.map((one) => [canonicalJson(one), one])).values()];
  if (schemas.length === 1) return schemas[0] as JsonObject;
  const listed = (schema: JsonObject): Json[] | undefined =>
    schema.type === 'null' ? [null] : (schema.enum as Json[] | undefined);
  const types = [...new Set(schemas.flatMap((one) => one.type ?? []))];
  const type = types.length === 1 ? (types[0] as Json) : types;
  const typed = schemas.every((one) => one.type !== undefined);
  const merged = { ...Object.assign({}, ...schemas), type };
  if (schemas.every(listed)) {
    const values = schemas.flatMap((one) => listed(one) ?? []);
    const { enum: _values, ...open } = merged;
    const isBoolean =
      values.includes(true) &&
      values.includes(false) &&
      values.every((one) => typeof one !== 'string' && typeof one !== 'number');
    return isBoolean ? open : { ...open, enum: values };
  }
  const values = schemas.flatMap((one) => (one.type === 'boolean' ? (listed(one) ?? []) : []));
  if (values.length === 2) return unionOf([...schemas.filter((one) => one.type !== 'boolean'), { type: 'boolean' }]);
  // A keyword constrains only values of its own type, so schemas of different types can share one mapping.
  const haveDistinctTypes =
    typed && types.length === schemas.flatMap((one) => one.type).length && !schemas.some((one) => one.enum);
  return haveDistinctTypes ? merged : { anyOf: schemas };
}
