apiVersion: v1
kind: Service
metadata:
  name: logsim # also the job label in Prometheus
  labels:
    app.kubernetes.io/name: logsim
spec:
  clusterIP: None # so that the name gives each pod's address, to its peers and to Prometheus
  publishNotReadyAddresses: true # a pod that is out of its consumer group still has its counts
  selector:
    app.kubernetes.io/name: logsim
  ports:
    - {name: http, port: 9464, targetPort: http}
