# A field of the reply becomes a variable.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: request-example
spec:
  components: []
  workflow:
    steps:
      - name: open-ticket
        type: request
        properties:
          url: https://tickets.example.com/changes
          method: POST
          body: {title: Release of the shop}
        outputs:
          - {name: ticket, valueFrom: response.id}
