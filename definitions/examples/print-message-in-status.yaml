# A note in status.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: print-message-in-status-example
spec:
  components: []
  workflow:
    steps:
      - name: note
        type: print-message-in-status
        properties: {message: The database is migrated by hand}
