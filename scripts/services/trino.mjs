import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AWS_ENV, BUCKET, LAKE, LOGIN } from './settings.mjs';

const SHIPPED = new URL('../../deploy/trino', import.meta.url);

/** Loading every plugin triples the time to start. */
const PLUGINS = ['iceberg', 'tpch'];

export const trino = {
  ports: ['trino'],
  prepare({ bin, prefix, home, ports }) {
    const install = join(prefix, 'opt', 'trino-server');
    const [etc, plugins] = [join(home, 'etc'), join(home, 'plugin')];
    for (const folder of [etc, plugins]) rmSync(folder, { recursive: true, force: true });
    cpSync(SHIPPED, etc, { recursive: true });
    writeFileSync(join(etc, 'catalog', 'tpch.properties'), 'connector.name=tpch\n');
    mkdirSync(plugins);
    for (const plugin of PLUGINS) symlinkSync(join(install, 'plugin', plugin), join(plugins, plugin));
    const properties = {
      'node.environment': 'test',
      'node.bind-ip': '127.0.0.1',
      'node.internal-address': '127.0.0.1',
      'http-server.http.port': ports.trino,
      'http-server.log.enabled': false,
      'discovery.uri': `http://127.0.0.1:${ports.trino}`,
      'plugin.dir': plugins,
    };
    const config = join(etc, 'config.properties');
    writeFileSync(
      config,
      Object.entries(properties)
        .map(([name, value]) => `${name}=${value}\n`)
        .join(''),
    );
    const jvm = ['-Xmx3G', '-XX:+UseG1GC', '-XX:+ExitOnOutOfMemoryError', '-Djdk.attach.allowAttachSelf=true'];
    return {
      command: [
        bin('java'),
        ...jvm,
        `-Dconfig=${config}`,
        '-cp',
        join(install, 'lib', '*'),
        'io.trino.server.TrinoServer',
      ],
      env: {
        ...AWS_ENV,
        REGISTRY_JDBC_URL: `jdbc:postgresql://127.0.0.1:${ports.postgres}/${LAKE}`,
        REGISTRY_USER: LOGIN.user,
        REGISTRY_PASSWORD: LOGIN.password,
        STORE_URL: `s3://${BUCKET}/${LAKE}`,
        S3_ENDPOINT: `http://127.0.0.1:${ports.minio}`,
        TRINO_RULES_FILE: join(etc, 'rules.json'),
      },
    };
  },
  async settle({ ports }) {
    const response = await fetch(`http://127.0.0.1:${ports.trino}/v1/info`, { signal: AbortSignal.timeout(5000) });
    if ((await response.json()).starting) throw new Error('Trino is still starting.');
  },
};
