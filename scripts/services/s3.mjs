import { CreateBucketCommand, HeadBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { AWS_ENV, BUCKET, LOGIN } from './settings.mjs';

export function s3Client(port) {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  return new S3Client({
    endpoint: `http://127.0.0.1:${port}`,
    region: AWS_ENV.AWS_REGION,
    credentials: { accessKeyId: LOGIN.user, secretAccessKey: LOGIN.password },
    forcePathStyle: true,
    maxAttempts: 1,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}

/** A server may answer before it can store, so this also writes. */
async function settleBucket(port) {
  const client = s3Client(port);
  try {
    await client
      .send(new HeadBucketCommand({ Bucket: BUCKET }))
      .catch(() => client.send(new CreateBucketCommand({ Bucket: BUCKET })));
    await client.send(new PutObjectCommand({ Bucket: BUCKET, Key: 'ready', Body: 'ready' }));
  } finally {
    client.destroy();
  }
}

export const minio = {
  ports: ['minio'],
  prepare: ({ bin, home, ports }) => ({
    command: [bin('minio'), 'server', '--quiet', '--address', `127.0.0.1:${ports.minio}`, `${home}/data`],
    env: {
      MINIO_ROOT_USER: LOGIN.user,
      MINIO_ROOT_PASSWORD: LOGIN.password,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
    },
  }),
  settle: ({ ports }) => settleBucket(ports.minio),
};

const INNER_PORTS = [
  's3.port.grpc',
  ...['master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]),
];

export const seaweedfs = {
  ports: ['seaweedfs', ...INNER_PORTS],
  prepare: ({ bin, home, ports }) => ({
    command: [
      ...[bin('weed'), 'server', `-dir=${home}`, '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false'],
      ...['-s3', '-s3.ip.bind=127.0.0.1', `-s3.port=${ports.seaweedfs}`, '-s3.port.iceberg=0'],
      ...['-master.volumeSizeLimitMB=256', '-volume.max=64', '-master.peers=none'],
      ...INNER_PORTS.map((flag) => `-${flag}=${ports[flag]}`),
    ],
    env: AWS_ENV,
  }),
  settle: ({ ports }) => settleBucket(ports.seaweedfs),
};
