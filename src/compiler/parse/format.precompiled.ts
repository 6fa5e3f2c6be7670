import { FILE_FORMATS, FORMAT_DEFINITIONS } from '../../plan/format/files.ts';
import { precompile } from '../precompile.ts';

/**
 * Validates a file that is wrapped as `{ KIND: content }`. With one validator for all kinds, the schema of a step is
 * compiled once.
 */
export const validateFormat = precompile({ properties: FILE_FORMATS, definitions: FORMAT_DEFINITIONS });
