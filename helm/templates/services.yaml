{{- range $port, $service := dict "http" .Values.service "flight" .Values.flight }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "cistern.name" $ }}{{ if eq $port "flight" }}-flight{{ end }}
  labels: {{- include "cistern.labels" $ | nindent 4 }}
  annotations: {{ toJson $service.annotations }}
spec:
  type: {{ $service.type }}
  selector: {{- include "cistern.servers" $ | nindent 4 }}
  ports:
    - name: {{ $port }}
      port: {{ int $service.port }}
      targetPort: {{ $port }}
      appProtocol: {{ eq $port "flight" | ternary "kubernetes.io/h2c" "http" }}
{{- end }}
