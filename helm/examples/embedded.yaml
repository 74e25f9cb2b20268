# One replica on a volume, behind a proxy of yours in the same namespace.
image: { repository: registry.example.com/cistern }
publicUrl: https://cistern.example.com
existingSecret: cistern
auth: { mode: proxy }
backup: { existingClaim: cistern-backups }
