import { codeOf } from '../common/errors.ts';
import { printError } from './output/print.ts';
import { createProgram } from './program.ts';

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: Error) => {
    // A reader such as `head` may leave early. The command still has to finish and release the data folder.
    if (codeOf(error) !== 'EPIPE') process.exitCode = 1;
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  printError(error);
  process.exitCode ||= 1;
}
