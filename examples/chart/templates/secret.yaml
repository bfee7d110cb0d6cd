apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  PASSWORD: {{ .Values.password | toString | b64enc | quote }}
  {{- range $key, $value := .Values.settings }}
  {{ $key }}: {{ $value | toString | b64enc | quote }}
  {{- end }}
