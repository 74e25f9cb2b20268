import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addAskCommand } from './commands/ask.ts';
import { addBackupCommand } from './commands/backup.ts';
import { addCallCommand } from './commands/call.ts';
import { addDemoCommand } from './commands/demo.ts';
import { addDiffCommand } from './commands/diff.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addDownloadCommand } from './commands/download.ts';
import { addGcCommand } from './commands/gc.ts';
import { addLoginCommand } from './commands/login.ts';
import { addLsCommand } from './commands/ls.ts';
import { addMigrateCommand } from './commands/migrate.ts';
import { addQueryCommand } from './commands/query.ts';
import { addReferenceCommand } from './commands/reference.ts';
import { addRestoreCommand } from './commands/restore.ts';
import { addServeCommand } from './commands/serve.ts';
import { addUploadCommand } from './commands/upload.ts';
import { addExamples } from './options.ts';

const COMMANDS = [
  addServeCommand,
  addLoginCommand,
  addCallCommand,
  addLsCommand,
  addQueryCommand,
  addDiffCommand,
  addAskCommand,
  addUploadCommand,
  addDownloadCommand,
  addDemoCommand,
  addReferenceCommand,
  addMigrateCommand,
  addBackupCommand,
  addRestoreCommand,
  addGcCommand,
  addDoctorCommand,
];

const { version, description }: { version: string; description: string } = createRequire(import.meta.url)('#package');

export function createProgram(): Command {
  const program = new Command('cistern')
    .description(description)
    .version(version)
    .showHelpAfterError('hint: add --help for the options and examples.');
  for (const addCommand of COMMANDS) addCommand(program);
  addExamples(program, ['cistern serve', 'cistern ls', `cistern query 'select count(*) from orders'`]);
  return program;
}
