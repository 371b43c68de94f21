{{- $events := "pre-install,post-upgrade,pre-rollback,post-delete" }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: hook, annotations: {helm.sh/hook: {{ quote $events }}, helm.sh/hook-weight: "-1"}}
---
apiVersion: v1
kind: Secret
metadata: {name: hook, annotations: {helm.sh/hook: {{ quote $events }}}}
stringData: {second: {{ quote .Values.second }}}
---
apiVersion: v1
kind: Pod
metadata: {name: hook, annotations: {helm.sh/hook: {{ quote $events }}, helm.sh/hook-weight: "10", helm.sh/hook-delete-policy: hook-succeeded}}
spec: {serviceAccountName: hook, restartPolicy: Never, containers: [{name: main, image: "hook:1"}]}
