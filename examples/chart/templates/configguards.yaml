{{- if .Values.configGuard.enabled }}
{{- range .Values.components }}
---
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: ConfigGuard
metadata:
  name: deployment-{{ $.Release.Name }}-{{ . }}
spec:
  rollout:
    soakSeconds: {{ $.Values.configGuard.soakSeconds }}
{{- end }}
{{- end }}
