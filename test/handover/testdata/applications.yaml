apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: plain, namespace: default}
spec:
  components:
    - {name: plain, type: worker, properties: {image: shop}, traits: [{type: scaler, properties: {replicas: 1}}]}
    # Its manifest is stored encrypted, since it is in another namespace.
    - {name: login, type: raw, properties: {apiVersion: v1, kind: Secret, metadata: {namespace: kube-public}, stringData: {password: sesame}}}
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: following
  namespace: default
  annotations: {app.oam.dev/autoUpdate: "true"}
spec:
  components:
    - name: following
      type: raw
      properties: {apiVersion: v1, kind: ConfigMap}
      traits: [{type: labels, properties: {team: shop}}, {type: annotations@v1, properties: {team: shop}}]
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: waiting, namespace: default}
spec:
  components: []
  workflow: {steps: [{name: approve, type: suspend}]}
