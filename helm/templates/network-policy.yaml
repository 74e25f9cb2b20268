{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "cistern.name" . }}
  labels: {{- include "cistern.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "cistern.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - from: {{ .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toJson }}
      ports: [{ port: http }, { port: flight }]
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range . }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
{{- end }}
