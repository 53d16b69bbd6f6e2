{{- if .Values.a }}
kind: {{ b }}
