# A whole stack to try logsim on. By default it has no authentication, so its ports are published on loopback only.
services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      # Clients follow the advertised address, so the other containers and the host each need a listener.
      KAFKA_LISTENERS: STACK://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_NUM_PARTITIONS: "4"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # The feed never stops, so keep about 256 MiB a partition.
      KAFKA_LOG_RETENTION_BYTES: "268435456"
      KAFKA_LOG_SEGMENT_BYTES: "67108864"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      retries: 8

  feed:
    build: &image
      context: ../..
      dockerfile: deploy/Dockerfile
    entrypoint: [python, -m, logsim.demo]
    # Late, because the alerts keep quiet after a first start and need a baseline to compare a surge with.
    command:
      - kafka:19092
      - logs
      - --rate=100
      - --error-after=${DEMO_ERROR_AFTER:-20m}
      - --surge-after=${DEMO_SURGE_AFTER:-40m}
    healthcheck: {disable: true}
    restart: on-failure
    depends_on:
      kafka: {condition: service_healthy}

  logsim: &replica
    build: *image
    environment:
      LOGSIM_CONFIG: /etc/logsim/logsim.yaml
      PAGE_TOKEN: ${LOGSIM_HTTP_TOKEN:-}
    ports: ["127.0.0.1:9464:9464"]
    volumes:
      - ./logsim.yaml:/etc/logsim/logsim.yaml:ro
      - logsim:/var/lib/logsim
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 60s
    restart: on-failure
    depends_on:
      kafka: {condition: service_healthy}

  logsim-2:
    <<: *replica
    ports: ["127.0.0.1:9465:9464"]
    volumes:
      - ./logsim.yaml:/etc/logsim/logsim.yaml:ro
      - logsim-2:/var/lib/logsim

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/logsim/alertmanager.yaml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../alertmanager:/etc/alertmanager/logsim:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.3.1
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/logsim-templates.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/logsim.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/logsim.yaml:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  alertmanager:
  kafka:
  logsim:
  logsim-2:
  prometheus:
