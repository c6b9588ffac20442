apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: logsim
  labels:
    app.kubernetes.io/name: logsim
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: logsim
  endpoints:
    - port: http
      path: /metrics
      interval: 10s # well under metrics.hold_new, so that each new series is seen at 0
      honorLabels: true # a namespace from input.labels beats that of logsim's own pod
      relabelings:
        # The operator's own service and pod would pass for those that logged an event.
        - {action: labeldrop, regex: service|pod}
        # A pod's address changes with each restart. Its name stays, and so do its counters.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
