# A post to a URL that is kept in a Secret.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: webhook-example
spec:
  components: []
  workflow:
    steps:
      - name: tell
        type: webhook
        properties:
          url:
            secretRef: {name: hooks, key: releases}
          data: {event: released}
