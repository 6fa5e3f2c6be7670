// `tenon validate`: compiles the whole catalog and prints its diagnostics.
import type { CommandAction } from '../../commands/program.ts';
import { VALIDATION_FORMATS } from '../../compiler/lazy.ts';
import { validateCatalog } from '../../library/validate.ts';
import { UserError } from '../../plan/user-error.ts';

const validate: CommandAction<{ format?: keyof typeof VALIDATION_FORMATS }> = async (_args, { json, format }) => {
  if (json && format && format !== 'json') throw new UserError(`--json and --format ${format} exclude each other.`);
  const { validation, tree } = await validateCatalog(process.cwd(), {});
  await VALIDATION_FORMATS[json ? 'json' : (format ?? 'text')](validation, tree);
  return validation.ok ? 0 : 1;
};

export default validate;
