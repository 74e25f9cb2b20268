# Replicas on EKS, with OAuth, against your own S3, PostgreSQL, ClickHouse and Trino 476.
shape: cluster
image: { repository: registry.example.com/cistern }
publicUrl: https://cistern.example.com
existingSecret: cistern
auth: { mode: oauth, issuer: "https://login.example.com/realms/agents" }
store: { url: "s3://example-cistern/lake", region: eu-west-1 }
trino: { url: "https://trino.example.com" }
backup: { url: "s3://example-backups/cistern" }
autoscaling: { enabled: true }
# Trino and ClickHouse reach the bucket themselves, so their pods need a role too.
serviceAccount:
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/cistern" }
ingress: { enabled: true, className: traefik, tlsSecret: cistern-tls }
networkPolicy:
  from:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: traefik }
  egress:
    - ports: [{ port: 443 }, { port: 5432 }, { port: 8123 }]
