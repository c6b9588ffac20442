# The image sets the state folder and the address to listen on.
kafka:
  brokers: kafka:9092
  topics: [logs]
  group: logsim
  sharing_topic: logsim-templates # so that the replicas give a message the same template id

http:
  page: true
  peers: ["logsim:9464"] # the headless Service, whose name stands for every pod
  token: ${PAGE_TOKEN}

log:
  format: json
