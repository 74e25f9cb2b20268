import type { Call } from '../common/call.ts';
import type { Services } from '../services.ts';
import type { Reply, Tool } from './tool.ts';

/** On a full disk a write fails before it does any work. Reads, and the one write that frees room, go on. */
export async function runWithRoom(services: Services, tool: Tool, args: unknown, call: Call): Promise<Reply> {
  const takesRoom = tool.effect === 'reads' ? tool.name === 'export_dataset' : tool.name !== 'forget_dataset';
  if (takesRoom) services.disk.checkRoom();
  else call.defer(services.disk.borrow('half'));
  return tool.run(services, args, call);
}
