# The image sets the state folder and the address to listen on.
kafka:
  brokers: kafka:19092
  topics: [logs]
  sharing_topic: logsim-templates # so that the replicas give a message the same template id

# The page and its examples are off on a container's address unless asked for. Here the ports are published on loopback only.
http:
  page: true
  examples: true
  external_url: http://localhost:9464
  peers: ["logsim:9464", "logsim-2:9464"]
  token: ${PAGE_TOKEN:-}
