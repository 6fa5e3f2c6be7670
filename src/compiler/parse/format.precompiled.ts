import { FILE_FORMATS, FORMAT_DEFINITIONS } from '../../plan/format/files.ts';
import { precompile } from '../precompile.ts';

/** Checks `{ KIND: FILE }`, so that the kinds share one compiled step. */
export const validateFormat = precompile({ properties: FILE_FORMATS, definitions: FORMAT_DEFINITIONS });
