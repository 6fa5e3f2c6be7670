import { type Static, Type } from '@sinclair/typebox';
import { either, mapOf, mapping, optional, required, Text } from './parts.ts';

const PackEntry = mapping('a pack', {
  from: required(Text, 'The name of an npm package, or a folder that starts with `./` or `../`.'),
  triggers: optional(
    mapOf(Type.Boolean()),
    'For each of its workflows that has triggers, whether they start runs here.',
  ),
  without_policies: optional(Type.Array(Text), 'The names of its policies that do not hold here.'),
});

export const PackFormat = either(Text, PackEntry);
export type RawPack = Static<typeof PackEntry>;
