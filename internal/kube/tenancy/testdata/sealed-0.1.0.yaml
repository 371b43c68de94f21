# Objects as version 0.1.0 sealed them.
application:
  metadata:
    name: shop
    namespace: team
    annotations:
      app.oam.dev/username: author
      app.oam.dev/group: developers,system:authenticated
      mizzen.dev/identity-seal: "GFF-8XBSdun4aon_TefFqhpQiw3OMTGb4baUg7uvE9Q"
  spec:
    components:
    - name: web
      type: webservice
      properties: {image: "web:1", text: "<ü&>", big: 9007199254740993, part: 0.5}
      outputs: [{name: address, valueFrom: output.status}]
      traits: [{type: scaler, properties: {replicas: 2}}]
    - {name: worker, type: worker, dependsOn: [web], inputs: [{from: address, parameterKey: peer}]}
    policies: [{type: apply-once, properties: {enable: true}}]
    workflow:
      mode: {steps: DAG}
      steps: [{name: group, type: step-group, subSteps: [{name: wait, type: suspend, timeout: 1h}]}]
workflow:
  metadata:
    name: usual
    namespace: team
    annotations: {app.oam.dev/service-account-name: deployer, mizzen.dev/identity-seal: "xHbZ0pUiqyivrbB-k95hVVhT_SFqCiIgfIjcBfRU9nA"}
  steps: [{name: everywhere, type: deploy, properties: {policies: [here]}}]
policy:
  metadata:
    name: here-x7k2p
    generateName: here-
    namespace: team
    annotations: {app.oam.dev/username: author, mizzen.dev/identity-seal: "mdguuZU333vUCfJuSxFXeH-jpanq8ttJJY47UH_opWI"}
  type: topology
  properties: {clusters: [local]}
