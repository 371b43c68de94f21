# Components that use every parameter of the built-in definitions, rightly and wrongly.
# Their objects or errors are in corners.golden.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: corners
spec:
  components:
  - name: web-all
    type: webservice
    properties:
      image: i
      imagePullPolicy: Always
      imagePullSecrets: [a, b]
      cmd: [x]
      args: [yy]
      labels: {a: b}
      annotations: {c: d}
      cpu: '1'
      memory: 1Gi
      limit: {cpu: '2', memory: 2Gi}
      exposeType: NodePort
      port: 1
      ports:
      - {port: 80, expose: true, nodePort: 30001}
      - {port: 81, containerPort: 8081, expose: true}
      - {port: 53, protocol: UDP, expose: true}
      - {port: 54, containerPort: 55, protocol: SCTP, expose: true}
      - {port: 9, name: nine, protocol: UDP, expose: true}
      - {port: 10}
      env:
      - {name: A, value: b}
      - name: B
        valueFrom:
          fieldRef: {fieldPath: x}
      - name: C
        valueFrom:
          configMapKeyRef: {name: a, key: b}
      hostAliases:
      - ip: 1.1.1.1
        hostnames: [a]
      livenessProbe:
        httpGet:
          path: /
          port: 80
          host: h
          scheme: HTTPS
          httpHeaders:
          - {name: a, value: b}
      readinessProbe:
        exec:
          command: [a]
        periodSeconds: 3
      volumeMounts:
        pvc:
        - {name: p, mountPath: /p, claimName: c, subPath: s}
        - {name: p, mountPath: /p2, claimName: c2}
        configMap:
        - name: c
          mountPath: /c
          cmName: cm
          subPath: s
          items:
          - {key: k, path: p}
        secret:
        - name: s
          mountPath: /s
          secretName: sn
          defaultMode: 256
          subPath: s
          items:
          - {key: k, path: p, mode: 1}
        emptyDir:
        - {name: e, mountPath: /e, subPath: s}
        - {name: m, mountPath: /m, medium: Memory}
        hostPath:
        - {name: h, mountPath: /h, path: /x, subPath: s}
  - name: web-vol
    type: webservice
    properties:
      image: i
      volumes:
      - {name: a, mountPath: /a}
      - {name: b, mountPath: /b, type: pvc, claimName: c}
      - name: c
        mountPath: /c
        type: configMap
        cmName: c
        items:
        - {key: k, path: p}
      - {name: d, mountPath: /d, type: secret, secretName: s}
      - {name: a, mountPath: /a2, medium: Memory}
  - name: web-both
    type: webservice
    properties:
      image: i
      volumes:
      - {name: a, mountPath: /a}
      - {name: b, mountPath: /b, type: pvc, claimName: c}
      - name: c
        mountPath: /c
        type: configMap
        cmName: c
        items:
        - {key: k, path: p}
      - {name: d, mountPath: /d, type: secret, secretName: s}
      - {name: a, mountPath: /a2, medium: Memory}
      volumeMounts: {}
  - name: web-port
    type: webservice
    properties: {image: i, port: 80}
  - name: web-noports
    type: webservice
    properties: {image: i, port: 80, ports: [], env: [], cmd: [], imagePullSecrets: [], volumes: []}
  - name: web-limit
    type: webservice
    properties: {image: i, limit: {cpu: '2', memory: 1Gi}}
  - name: web-limit2
    type: webservice
    properties: {image: i, cpu: '1', memory: 1Mi, limit: {cpu: '2'}}
  - name: web-lb
    type: webservice
    properties:
      image: i
      exposeType: LoadBalancer
      ports:
      - {port: 80, expose: true, nodePort: 30001}
      extra: 1
      livenessProbe:
        httpGet: {path: /, port: 1}
  - name: web-rev
    type: webservice
    properties: {image: i, addRevisionLabel: true}
  - name: web-labelclash
    type: webservice
    properties: {image: i, labels: {app.oam.dev/name: x}}
  - name: web-grpc
    type: webservice
    properties: {image: i, livenessProbe: {grpc: {port: 1}}}
  - name: web-noimage
    type: webservice
  - name: web-badport
    type: webservice
    properties: {image: i, ports: [{port: '80'}]}
  - name: web-noport
    type: webservice
    properties: {image: i, ports: [{expose: true}]}
  - name: web-badproto
    type: webservice
    properties: {image: i, ports: [{port: 80, protocol: tcp}]}
  - name: web-badcpu
    type: webservice
    properties: {image: i, cpu: 0.5}
  - name: web-badcmd
    type: webservice
    properties: {image: i, cmd: ls}
  - name: web-badlabel
    type: webservice
    properties: {image: i, labels: {a.b/c: 1}}
  - name: web-badenv
    type: webservice
    properties: {image: i, env: {A: b}}
  - name: web-badenv2
    type: webservice
    properties: {image: i, env: [{name: A, value: 1}]}
  - name: web-badvol
    type: webservice
    properties: {image: i, volumes: [{name: a, mountPath: /a, type: pvc}]}
  - name: worker-all
    type: worker
    properties:
      image: i
      imagePullPolicy: Never
      imagePullSecrets: [a]
      cmd: [a]
      args: [b]
      cpu: '1'
      memory: 1Gi
      limit: {cpu: '2'}
      env:
      - {name: a, value: b}
      livenessProbe:
        tcpSocket: {port: 1}
      readinessProbe:
        httpGet: {path: /, port: 1}
      volumeMounts:
        pvc:
        - {name: p, mountPath: /p, claimName: c, subPath: s}
        - {name: p, mountPath: /p2, claimName: c2}
        configMap:
        - name: c
          mountPath: /c
          cmName: cm
          subPath: s
          items:
          - {key: k, path: p}
        secret:
        - name: s
          mountPath: /s
          secretName: sn
          defaultMode: 256
          subPath: s
          items:
          - {key: k, path: p, mode: 1}
        emptyDir:
        - {name: e, mountPath: /e, subPath: s}
        - {name: m, mountPath: /m, medium: Memory}
        hostPath:
        - {name: h, mountPath: /h, path: /x, subPath: s}
  - name: worker-vol
    type: worker
    properties:
      image: i
      volumes:
      - {name: a, mountPath: /a}
      - {name: b, mountPath: /b, type: pvc, claimName: c}
      - name: c
        mountPath: /c
        type: configMap
        cmName: c
        items:
        - {key: k, path: p}
      - {name: d, mountPath: /d, type: secret, secretName: s}
      - {name: a, mountPath: /a2, medium: Memory}
  - name: worker-both
    type: worker
    properties:
      image: i
      volumes:
      - {name: a, mountPath: /a}
      - {name: b, mountPath: /b, type: pvc, claimName: c}
      - name: c
        mountPath: /c
        type: configMap
        cmName: c
        items:
        - {key: k, path: p}
      - {name: d, mountPath: /d, type: secret, secretName: s}
      - {name: a, mountPath: /a2, medium: Memory}
      volumeMounts: {}
  - name: objs
    type: k8s-objects
    properties:
      objects:
      - {apiVersion: v1, kind: A, num: 1.5}
      - apiVersion: v1
        kind: B
        data:
          a: 1
          b: [1.5, null, true, é<]
      - apiVersion: v1
        kind: C
        metadata:
          name: c
          namespace: o
          labels: {a: b}
      - apiVersion: v1
        kind: D
        metadata:
          labels: {a: b}
          annotations: {x: z}
  - name: objs-none
    type: k8s-objects
    properties: {objects: []}
  - name: objs-absent
    type: k8s-objects
  - name: objs-labels
    type: k8s-objects
    properties: {objects: [{apiVersion: v1, kind: A, metadata: {labels: {z: x, q: r}}}, {apiVersion: v1, kind: B}]}
    traits:
    - {type: labels, properties: {a: b, z: null}}
  - name: labels
    type: webservice
    properties: {image: i, labels: {z: x}}
    traits:
    - {type: labels, properties: {a: b, z: null}}
    - {type: labels}
  - name: labels-bad
    type: worker
    properties: {image: i}
    traits:
    - {type: labels, properties: {a: 1}}
  - name: labels-cron
    type: k8s-objects
    properties:
      objects:
      - apiVersion: batch/v1
        kind: CronJob
        spec:
          jobTemplate:
            spec:
              template:
                spec: {}
    traits:
    - {type: labels, properties: {a: b}}
  - name: scalers
    type: worker
    properties: {image: i}
    traits:
    - {type: scaler}
    - {type: scaler, properties: {replicas: 0}}
    - {type: cpuscaler}
  - name: scaler-bad
    type: worker
    properties: {image: i}
    traits:
    - {type: scaler, properties: {replicas: many}}
  - name: cpuscaler
    type: worker
    properties: {image: i}
    traits:
    - {type: cpuscaler, properties: {min: 2, max: 3, cpuUtil: 4, targetKind: K, targetAPIVersion: a/v}}
  - name: sidecar
    type: worker
    properties: {image: i}
    traits:
    - {type: sidecar, properties: {name: s, image: j, cmd: [a], args: [b], env: [{name: a, valueFrom: {fieldRef: {fieldPath: x}}}], volumes: [{name: v, path: /v}], livenessProbe: {exec: {command: [a]}}, readinessProbe: {tcpSocket: {port: 1}}}}
    - {type: sidecar, properties: {name: t, image: k, resources: {a: b}}}
  - name: sidecar-same
    type: worker
    properties: {image: i, cmd: [a], env: [{name: a, value: b}]}
    traits:
    - {type: sidecar, properties: {name: sidecar-same, image: i, cmd: [a, b], env: [{name: c, value: d}]}}
  - name: sidecar-clash
    type: worker
    properties: {image: i}
    traits:
    - {type: sidecar, properties: {name: sidecar-clash, image: j}}
  - name: sidecar-noname
    type: worker
    properties: {image: i}
    traits:
    - {type: sidecar}
  - name: env-set
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {M: new, B: b, A: a}}}
  - name: env-over-secret
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {S: new}}}
  - name: env-unset
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {B: b, A: a, M: x}, unset: [Z, A, M, Q]}}
  - name: env-replace
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {B: b, M: x, Z: z, A: a}, replace: true, unset: [A]}}
  - name: env-replace-all
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {replace: true}}
  - name: env-empty
    type: worker
    properties: {image: i}
    traits:
    - {type: env}
  - name: env-fresh-unset
    type: worker
    properties: {image: i}
    traits:
    - {type: env, properties: {env: {A: a, B: b}, unset: [A]}}
  - name: env-missing
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {containerName: x, env: {A: a}}}
  - name: env-unnamed
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {containers: [{env: {A: a}}]}}
  - name: env-many
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: sidecar, properties: {name: s, image: j}}
    - {type: env, properties: {containers: [{containerName: s, env: {A: a}}, {containerName: env-many, unset: [Z]}]}}
  - name: env-twice
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {containers: [{containerName: env-twice, env: {A: a}}, {containerName: env-twice, env: {B: b}}]}}
  - name: env-bad
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {A: 1}}}
  - name: env-bad2
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {containers: [{containerName: env-bad2, env: {A: 1}}]}}
  - name: env-extra
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {A: a}, foo: 1}}
  - name: env-mixed
    type: worker
    properties:
      image: i
      env:
      - {name: Z, value: z}
      - name: S
        valueFrom:
          secretKeyRef: {name: a, key: b}
      - {name: M, value: m}
      - {name: BARE}
    traits:
    - {type: env, properties: {env: {A: a}, containers: [{containerName: env-mixed, env: {B: b}}]}}
  - name: env-nopods
    type: k8s-objects
    properties: {objects: [{apiVersion: v1, kind: A}]}
    traits:
    - {type: env, properties: {env: {A: a}}}
