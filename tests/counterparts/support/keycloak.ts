import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile, rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { temporaryFolder } from '../../support/workspace.ts';

const SCRIPT = fileURLToPath(new URL('../../../scripts/keycloak.sh', import.meta.url));
const GUIDE = new URL('../../../docs/identity.md', import.meta.url);
/** Short-lived Java programs start sooner with this. */
const QUICK_START = '-XX:TieredStopAtLevel=1';

export const PASSWORD = 'a-password-for-tests';

async function launch() {
  const child = spawn(SCRIPT, ['start', '0'], {
    env: { ...process.env, JAVA_OPTS_APPEND: QUICK_START },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  let log = '';
  const url = await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      log += chunk;
      const listening = /Listening on: (http:\/\/127\.0\.0\.1:\d+)\D/.exec(log)?.[1];
      if (listening && /bootstrap completed/i.test(log)) resolve(listening);
    });
    exited.then(() => reject(new Error(`Keycloak did not start: ${log}`)), reject);
  });
  return { child, exited, url };
}

/** A real Keycloak, with the empty realm `main`. */
export async function startKeycloak() {
  const { child, exited, url } = await launch();
  const home = await temporaryFolder();
  // kcadm.sh keeps its login in the home folder.
  const env = { ...process.env, KC_OPTS: `-Duser.home=${home} ${QUICK_START}` };
  const shell = (commands) => promisify(execFile)(SCRIPT, ['run', 'sh', '-ec', commands], { env });

  /** The admin API, for what the guide leaves to the operator. It is quicker than kcadm.sh. */
  async function administer(path, body?) {
    const login = { grant_type: 'password', client_id: 'admin-cli', username: 'admin', password: 'admin' };
    const granted = await fetch(`${url}/realms/master/protocol/openid-connect/token`, {
      method: 'POST',
      body: new URLSearchParams(login),
    });
    const response = await fetch(`${url}/admin/realms${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${(await granted.json()).access_token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${text}`);
    return text ? JSON.parse(text) : response.headers.get('location')?.split('/').at(-1);
  }

  return {
    issuer: `${url}/realms/main`,
    administer,

    /** Makes the realm, and runs the commands of docs/identity.md as they stand there. */
    async followGuide(serverUrl) {
      await administer('', { realm: 'main', enabled: true });
      const [, commands] = /### Keycloak\n.*?```sh\n(.*?)```/s.exec(await readFile(GUIDE, 'utf8'));
      await shell(`kcadm.sh config credentials --server ${url} --realm master --user admin --password admin`);
      await shell(commands.replace('https://cistern.example.com', serverUrl));
    },

    /** A new user, whose `id` is their tokens' `sub`. */
    async addUser({ role = undefined, groups = [] }) {
      const username = `user-${randomUUID()}`;
      const id = await administer('/main/users', {
        username,
        groups,
        enabled: true,
        email: `${username}@example.com`,
        firstName: username,
        lastName: 'Tester',
        credentials: [{ type: 'password', value: PASSWORD }],
      });
      if (role) await administer(`/main/users/${id}/role-mappings/realm`, [await administer(`/main/roles/${role}`)]);
      return { id, name: username };
    },

    async close() {
      child.kill();
      await exited;
      await rm(home, { recursive: true, force: true });
    },
  };
}
