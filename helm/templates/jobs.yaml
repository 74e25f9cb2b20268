{{- /* The embedded server owns its volume, so it runs both on timers of its own. */ -}}
{{- if eq .Values.shape "cluster" }}
{{- $schedules := dict "gc" .Values.upkeep.schedule "backup" (and .Values.backup.url .Values.backup.schedule) }}
{{- range $command, $schedule := $schedules }}
{{- if $schedule }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "cistern.name" $ }}-{{ $command }}
  labels: {{- include "cistern.labels" $ | nindent 4 }}
spec:
  schedule: {{ quote $schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      # A job that hangs would hold back every later one.
      activeDeadlineSeconds: 43200
      template:
        metadata:
          labels: {{ merge (dict "app.kubernetes.io/component" $command) (include "cistern.selector" $ | fromYaml) $.Values.podLabels | toJson }}
          annotations: {{ toJson $.Values.podAnnotations }}
        spec:
          {{- include "cistern.pod" $ | nindent 10 }}
          restartPolicy: Never
          containers:
            - {{- include "cistern.container" $ | nindent 14 }}
              args: [{{ $command }}]
{{- end }}
{{- end }}
{{- end }}
