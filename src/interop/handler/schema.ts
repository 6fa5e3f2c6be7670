// A TypeScript type as the JSON Schema of what crosses the handler's border.
import { ts } from 'ts-morph';
import type { JsonObject } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { safeName } from '../names.ts';
import type { Omission } from '../omission.ts';
import { commentBefore, commentOf, withComment } from './comments.ts';
import type { Handler } from './program.ts';
import { unionOf } from './union.ts';

const { TypeFlags: Is } = ts;
const ABSENT = Is.Undefined | Is.Void;
const MAX_DEPTH = 30;
const MAX_PARTS = 50_000;

export class SchemaWriter {
  readonly #checker: ts.TypeChecker;
  /** The types being written, outermost first. One that is met again goes under `$defs`. */
  readonly #open: ts.Type[] = [];
  readonly #recursive = new Map<ts.Type, string>();
  readonly #defs: JsonObject = {};
  #parts = 0;

  constructor(
    handler: Handler,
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
    if (this.#open.length > MAX_DEPTH || ++this.#parts > MAX_PARTS)
      this.#refuse(type, at, 'which is too large or has no end');
    const named = type.aliasSymbol ?? (type.isClassOrInterface() ? type.symbol : undefined);
    if (this.#open.includes(type) && !this.#recursive.has(type)) {
      const name = safeName(named?.name ?? 'part');
      this.#recursive.set(
        type,
        [...this.#recursive.values()].includes(name) ? `${name}_${this.#recursive.size}` : name,
      );
    }
    if (!this.#recursive.has(type)) {
      this.#open.push(type);
      const schema = this.#commented(this.#structureOf(type, at), named, at);
      this.#open.pop();
      if (!this.#recursive.has(type)) return schema;
      this.#defs[this.#recursive.get(type) as string] = schema;
    }
    return { $ref: `#/$defs/${this.#recursive.get(type)}` };
  }

  #structureOf(type: ts.Type, at: string): JsonObject {
    const checker = this.#checker;
    const { flags } = type;
    if (flags & Is.Any && type !== checker.getAnyType()) {
      if (this.side === 'input')
        throw new UserError(`The type of ${at} cannot be found. Is its file or package there?`);
      this.omissions.push({ at, reason: 'its type, which cannot be found, so any value is allowed' });
    }
    if (flags & (Is.Any | Is.Unknown)) return {};
    if (flags & (Is.Never | ABSENT)) return { not: {} };
    if (flags & Is.Null) return { type: 'null' };
    if (type.isUnion()) return this.#unionOf(type, at);
    if (flags & Is.BooleanLiteral) return { type: 'boolean', enum: [checker.typeToString(type) === 'true'] };
    if (type.isStringLiteral() || type.isNumberLiteral()) return { type: typeof type.value, enum: [type.value] };
    if (flags & Is.StringLike) return { type: 'string' };
    if (flags & Is.NumberLike) return { type: 'number' };
    if (flags & Is.BigIntLike && this.side === 'output') return { type: ['integer', 'string'] };
    if (flags & Is.NonPrimitive) return { type: 'object' };
    if (flags & Is.Instantiable)
      return this.#schemaOf(checker.getBaseConstraintOfType(type) ?? checker.getAnyType(), at);
    // A brand, as in `string & { __brand: 'Id' }`, exists only for the checker.
    const branded = type.isIntersection() && type.types.find((part) => part.flags & (Is.StringLike | Is.NumberLike));
    if (branded) return this.#schemaOf(branded, at);
    if (!(flags & (Is.Object | Is.Intersection)) || type.getCallSignatures().length > 0)
      this.#refuse(type, at, 'which JSON cannot hold');
    if (checker.isArrayType(type) || checker.isTupleType(type)) return this.#listOf(type as ts.TypeReference, at);

    const toJson = this.side === 'output' && type.getProperty('toJSON');
    const [conversion] = toJson ? checker.getTypeOfSymbol(toJson).getCallSignatures() : [];
    if (conversion && type.symbol?.name === 'Date') return { type: 'string', format: 'date-time' };
    return conversion ? this.#schemaOf(conversion.getReturnType(), at) : this.#objectOf(type, at);
  }

  #unionOf(type: ts.UnionType, at: string): JsonObject {
    // `Status | undefined` has lost the alias, and with it the comment, which the checker can give back.
    const core = this.#checker.getNonNullableType(type);
    const hasNull = type.types.some(({ flags }) => flags & Is.Null);
    const members =
      core === type || core.flags & Is.Never ? type.types.filter(({ flags }) => !(flags & (ABSENT | Is.Null))) : [core];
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
      // Methods, getters and private names are on no JSON value.
      if (
        field.flags & (ts.SymbolFlags.Method | ts.SymbolFlags.Accessor) ||
        /^__[@#]/.test(String(field.escapedName))
      ) {
        if (this.side === 'input' || this.#isBuiltIn(type.symbol)) this.#refuse(type, at, 'which JSON cannot hold');
        continue;
      }
      const [fieldType, place] = [checker.getTypeOfSymbol(field), `${at}.${field.name}`];
      if (fieldType.flags & (ABSENT | Is.Never)) continue;
      properties.push([field.name, this.#commented(this.#schemaOf(fieldType, place), field, place)]);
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

  /** The comment on a field, after those on the aliases that it is declared with: the checker forgets `type Id = string`. */
  #commented(schema: JsonObject, symbol: ts.Symbol | undefined, at: string): JsonObject {
    if (!symbol || this.#isBuiltIn(symbol)) return schema;
    const omit = (reason: string): void => void this.omissions.push({ at, reason });
    const written = (symbol.declarations?.[0] as { type?: ts.TypeNode } | undefined)?.type;
    return withComment(
      this.#aliased(schema, written, at),
      commentBefore(symbol) ?? commentOf(symbol, this.#checker),
      symbol.name,
      omit,
    );
  }

  #aliased(schema: JsonObject, node: ts.TypeNode | undefined, at: string): JsonObject {
    if (!node) return schema;
    if (ts.isUnionTypeNode(node)) {
      const [only, other] = node.types.filter(
        (one) => !(this.#checker.getTypeFromTypeNode(one).flags & (ABSENT | Is.Null)),
      );
      return other ? schema : this.#aliased(schema, only, at);
    }
    if (ts.isParenthesizedTypeNode(node) || ts.isTypeOperatorNode(node)) return this.#aliased(schema, node.type, at);
    const isList = ts.isTypeReferenceNode(node) && /^(Readonly)?Array$/.test(node.typeName.getText());
    const item = ts.isArrayTypeNode(node) ? node.elementType : isList ? node.typeArguments?.[0] : undefined;
    if (item && schema.items) return { ...schema, items: this.#aliased(schema.items as JsonObject, item, `${at}[]`) };
    const found = ts.isTypeReferenceNode(node) ? this.#checker.getSymbolAtLocation(node.typeName) : undefined;
    const symbol = found && found.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(found) : found;
    const isForgotten =
      symbol && symbol.flags & ts.SymbolFlags.TypeAlias && !this.#checker.getTypeFromTypeNode(node).aliasSymbol;
    return isForgotten ? this.#commented(schema, symbol, at) : schema;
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
