global:
  # Well under logsim's metrics.hold_new, so that each new series is seen at 0 and increase() counts its first event.
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [rules/alerts.yaml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: logsim
    static_configs:
      - targets: ["logsim:9464", "logsim-2:9464"]
