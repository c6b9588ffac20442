# Turns logsim's alerts into one notification for each service. docs/dashboards.md says how to add it to your own file.
templates: [logsim.tmpl]

route:
  receiver: logsim
  routes:
    # Failures. Those that begin in the first minute share the notification, and later ones wait for its update.
    - &by_service
      matchers: ['alertname =~ "LogsimNew(Error|Failure|Warning)Template|LogsimErrorShareRising|LogsimTemplateSurge"', 'level !~ "debug|info"']
      receiver: logsim
      group_by: [job, service, cluster, environment, namespace]
      group_wait: 1m
      group_interval: 15m
      repeat_interval: 4h
    # Other surges, and silences. They have their own group, so that one of them never delays a failure.
    - <<: *by_service
      matchers: ['alertname =~ "LogsimTemplate(Surge|Silent)"']
      group_wait: 3m
    # logsim's own health.
    - matchers: ['alertname =~ "Logsim.*"']
      receiver: logsim
      group_by: [job, alertname]

# Within a service, an alert holds back those that say less of the same incident, and that come later.
inhibit_rules:
  - source_matchers: ['alertname =~ "LogsimNew(Error|Failure)Template"']
    target_matchers: ['alertname =~ "LogsimNewWarningTemplate|LogsimErrorShareRising|LogsimTemplate(Surge|Silent)"']
    equal: &same_service [job, service, cluster, environment, namespace]
  - source_matchers: ['alertname = "LogsimTemplateSurge"', 'level =~ "error|fatal"']
    target_matchers: ['alertname = "LogsimErrorShareRising"']
    equal: *same_service
  - source_matchers: ['alertname =~ "LogsimNewWarningTemplate|LogsimErrorShareRising|LogsimTemplateSurge"', 'level !~ "debug|info"']
    target_matchers: ['alertname =~ "LogsimTemplate(Surge|Silent)"', 'level =~ "debug|info"']
    equal: *same_service
  - source_matchers: ['alertname =~ "LogsimNewWarningTemplate|LogsimErrorShareRising|LogsimTemplateSurge"']
    target_matchers: ['alertname = "LogsimTemplateSilent"']
    equal: *same_service

receivers:
  # It sends nowhere until you add a destination, such as this one.
  - name: logsim
    # slack_configs:
    #   - api_url_file: /etc/alertmanager/slack-url
    #     channel: "#on-call"
    #     title: '{{ template "logsim.title" . }}'
    #     text: '{{ template "logsim.slack" . }}'
