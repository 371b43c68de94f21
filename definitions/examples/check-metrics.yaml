# The run goes on after ten minutes with few errors.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: check-metrics-example
spec:
  components: []
  workflow:
    steps:
      - name: watch-errors
        type: check-metrics
        properties:
          metricEndpoint: http://prometheus.monitoring.svc:9090
          query: sum(rate(http_errors_total{app="shop"}[1m]))
          condition: "<0.5"
          duration: 10m
