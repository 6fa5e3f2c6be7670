// Converts a SmolLM model from Hugging Face's safetensors to GGUF, the format that llama.cpp loads. llama.cpp's own
// converter needs Python and PyTorch. The format: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';

export const CONFIG_FILES = ['config.json', 'tokenizer.json'];
export const WEIGHTS_FILE = 'model.safetensors';

const ALIGNMENT = 32;
const VALUE_TYPES = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 };
const TENSOR_TYPES = { F32: 0, BF16: 30 };
const TOKEN_TYPES = { normal: 1, control: 3 };

/** The parts of tensors' names that differ between the two formats. */
const RENAMED: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
  'model.layers': 'blk',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

interface Config {
  model_type: string;
  torch_dtype: string;
  rope_scaling?: object | null;
  rope_theta: number;
  rms_norm_eps: number;
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  num_hidden_layers: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  pre_tokenizer?: { pretokenizers?: { type: string }[] };
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: (string | string[])[] };
}

interface Tensor {
  shape: number[];
  data_offsets: [number, number];
}

/** Reads the configuration files in a folder. Throws for a model that this converter would get wrong. */
export async function readModel(folder: string): Promise<{ config: Config; tokenizer: Tokenizer }> {
  const read = async (name: string): Promise<unknown> => JSON.parse(await readFile(join(folder, name), 'utf8'));
  const [config, tokenizer] = (await Promise.all(CONFIG_FILES.map(read))) as [Config, Tokenizer];
  const splitters = tokenizer.pre_tokenizer?.pretokenizers?.map(({ type }) => type);
  const isPlainLlama = config.model_type === 'llama' && config.torch_dtype === 'bfloat16' && !config.rope_scaling;
  if (isPlainLlama && isDeepStrictEqual(splitters, ['Digits', 'ByteLevel'])) return { config, tokenizer };
  throw new Error('Only SmolLM2 models can be converted. For another model, name a GGUF file: OWNER/NAME/FILE.gguf.');
}

/** Writes the model in a folder as one GGUF file, with the weights unchanged. */
export async function convertToGguf(folder: string, target: string): Promise<void> {
  const { config, tokenizer } = await readModel(folder);
  const source = await open(join(folder, WEIGHTS_FILE));
  const output = await open(target, 'w');
  const read = async (start: number, end: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await source.read(Buffer.alloc(end - start), 0, end - start, start);
    if (bytesRead < buffer.length) throw new Error(`${WEIGHTS_FILE} is incomplete.`);
    return buffer;
  };
  try {
    const dataStart = 8 + Number((await read(0, 8)).readBigUInt64LE());
    const { __metadata__: _, ...index } = JSON.parse(`${await read(8, dataStart)}`) as Record<string, Tensor>;
    const tensors = Object.entries(index);
    await output.writeFile(padded(header(metadataOf(config, tokenizer), tensors)));
    for (const [name, { shape, data_offsets: offsets }] of tensors) {
      let data = await read(dataStart + offsets[0], dataStart + offsets[1]);
      if (shape.length === 1) data = toFloat32(data);
      else if (/[qk]_proj/.test(name)) data = interleaveRows(data, shape, headSize(config));
      await output.writeFile(padded(data));
    }
  } finally {
    await source.close();
    await output.close();
  }
}

const headSize = (config: Config): number => config.hidden_size / config.num_attention_heads;

function metadataOf(config: Config, { model, added_tokens: added }: Tokenizer): Record<string, Buffer> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token;
  const controlIds = new Set(added.map(({ id }) => id));
  const types = tokens.map((_, id) => uint32(controlIds.has(id) ? TOKEN_TYPES.control : TOKEN_TYPES.normal));
  const merges = model.merges.map((pair) => string([pair].flat().join(' ')));
  const text = (value: string): Buffer => typed('string', string(value));
  const count = (value: number): Buffer => typed('uint32', uint32(value));
  const float = (value: number): Buffer => typed('float32', Buffer.from(Float32Array.of(value).buffer));
  const list = (type: keyof typeof VALUE_TYPES, items: Buffer[]): Buffer =>
    typed('array', typed(type, Buffer.concat([uint64(items.length), ...items])));
  return {
    'general.architecture': text('llama'),
    'llama.block_count': count(config.num_hidden_layers),
    'llama.context_length': count(config.max_position_embeddings),
    'llama.embedding_length': count(config.hidden_size),
    'llama.feed_forward_length': count(config.intermediate_size),
    'llama.attention.head_count': count(config.num_attention_heads),
    'llama.attention.head_count_kv': count(config.num_key_value_heads),
    'llama.attention.layer_norm_rms_epsilon': float(config.rms_norm_eps),
    'llama.rope.dimension_count': count(headSize(config)),
    'llama.rope.freq_base': float(config.rope_theta),
    'tokenizer.ggml.model': text('gpt2'),
    'tokenizer.ggml.pre': text('smollm'),
    'tokenizer.ggml.tokens': list('string', tokens.map(string)),
    'tokenizer.ggml.token_type': list('int32', types),
    'tokenizer.ggml.merges': list('string', merges),
    'tokenizer.ggml.bos_token_id': count(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': count(config.eos_token_id),
  };
}

function header(metadata: Record<string, Buffer>, tensors: [string, Tensor][]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from('GGUF'), uint32(3), uint64(tensors.length), uint64(entries.length)];
  for (const [key, value] of entries) parts.push(string(key), value);
  let offset = 0;
  for (const [name, { shape }] of tensors) {
    const renamed = Object.entries(RENAMED).reduce((text, [from, to]) => text.replace(from, to), name);
    // llama.cpp wants the weights of norms as 32-bit floats, and lists dimensions from the innermost.
    const isNorm = shape.length === 1;
    parts.push(string(renamed), uint32(shape.length), ...shape.map(uint64).reverse());
    parts.push(uint32(isNorm ? TENSOR_TYPES.F32 : TENSOR_TYPES.BF16), uint64(offset));
    offset += aligned(shape.reduce((size, length) => size * length, isNorm ? 4 : 2));
  }
  return Buffer.concat(parts);
}

/** A bfloat16 is the upper half of a 32-bit float. */
function toFloat32(data: Buffer): Buffer {
  const result = Buffer.alloc(data.length * 2);
  for (let at = 0; at < data.length; at += 2) data.copy(result, at * 2 + 2, at, at + 2);
  return result;
}

/** The rotary embedding pairs row i of a head with row i + size/2 in transformers, and adjacent rows in llama.cpp. */
function interleaveRows(data: Buffer, [rows = 0]: number[], size: number): Buffer {
  const rowBytes = data.length / rows;
  const reordered = Array.from({ length: rows }, (_, row) => {
    const inHead = row % size;
    const from = row - inHead + (inHead % 2) * (size / 2) + (inHead >> 1);
    return data.subarray(from * rowBytes, (from + 1) * rowBytes);
  });
  return Buffer.concat(reordered);
}

const aligned = (size: number): number => Math.ceil(size / ALIGNMENT) * ALIGNMENT;
const padded = (data: Buffer): Buffer => Buffer.concat([data], aligned(data.length));
const uint32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const uint64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (value: string): Buffer => Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]);
const typed = (type: keyof typeof VALUE_TYPES, value: Buffer): Buffer =>
  Buffer.concat([uint32(VALUE_TYPES[type]), value]);
