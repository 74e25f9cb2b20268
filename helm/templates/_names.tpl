{{/* Short enough for a CronJob, whose name with its suffix may have 52 characters. */}}
{{- define "cistern.name" -}}
{{- ternary .Release.Name (printf "%s-cistern" .Release.Name) (contains "cistern" .Release.Name) | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{- define "cistern.selector" -}}
app.kubernetes.io/name: cistern
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The jobs' pods must get no traffic, and count toward no budget. */}}
{{- define "cistern.servers" -}}
{{ include "cistern.selector" . }}
app.kubernetes.io/component: server
{{- end }}

{{- define "cistern.labels" -}}
{{ include "cistern.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "cistern.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "cistern.name" .) "default" .Values.serviceAccount.create) -}}
{{- end }}
