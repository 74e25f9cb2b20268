apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "cistern.name" . }}
  labels: {{- include "cistern.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  {{- if eq .Values.shape "embedded" }}
  # The old pod must give up the data folder first.
  strategy: { type: Recreate }
  {{- else }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  {{- end }}
  selector:
    matchLabels: {{- include "cistern.servers" . | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "cistern.servers" . | fromYaml) .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "cistern.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 20 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "cistern.servers" . | nindent 14 }}
      containers:
        - {{- include "cistern.container" . | nindent 10 }}
          args: [serve]
          ports:
            - { name: http, containerPort: 8090 }
            - { name: flight, containerPort: 8815 }
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 150
          # Not /ready: a restart cannot bring a back end back.
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- if eq .Values.shape "embedded" }}
            # No other pod could take over, and on a full disk this one must still be reached for a purge.
            httpGet: { path: /health, port: http }
            {{- else }}
            httpGet: { path: /ready, port: http }
            {{- end }}
            timeoutSeconds: 6
          # Requests keep arriving until every node has heard that the pod is going.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
