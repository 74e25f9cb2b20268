import type { LeaseContext } from '../catalog/context.ts';
import type { FilesContext } from '../datasets/context.ts';
import type { Audit } from '../oversight/audit.ts';

export interface OperatorContext extends FilesContext, LeaseContext {
  audit: Audit;
}
