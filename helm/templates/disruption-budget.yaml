{{- if and (eq .Values.shape "cluster") .Values.disruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "cistern.name" . }}
  labels: {{- include "cistern.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ int .Values.disruptionBudget.maxUnavailable }}
  # While a back end is away no pod is ready, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "cistern.servers" . | nindent 6 }}
{{- end }}
