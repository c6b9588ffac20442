# Turns logsim's alerts into one notification for each incident, and one for each service for the rest.
# docs/dashboards.md says how to add it to your own file.
templates: [logsim.tmpl]

route:
  receiver: logsim
  routes:
    # Each incident is a group of its own, so that none waits for another.
    - matchers: ['alertname = "LogsimIncident"']
      receiver: logsim
      group_by: [job, incident, cluster, environment]
      group_wait: 0s
      group_interval: 5m
      repeat_interval: 4h
    - matchers: ['alertname = "LogsimCovered"']
      receiver: logsim-nobody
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

inhibit_rules:
  # An incident holds back the alerts of its templates, and the errors' share and the silences of their services.
  - source_matchers: ['alertname = "LogsimCovered"']
    target_matchers: ['alertname =~ "LogsimNew(Error|Failure|Warning)Template|LogsimTemplateSurge"']
    equal: [job, template_id, service, level, cluster, environment, namespace]
  - source_matchers: ['alertname = "LogsimCovered"']
    target_matchers: ['alertname =~ "LogsimErrorShareRising|LogsimTemplateSilent"']
    equal: &same_service [job, service, cluster, environment, namespace]
  # Within a service, an alert holds back those that say less of the same trouble, and that come later.
  - source_matchers: ['alertname =~ "LogsimNew(Error|Failure)Template"']
    target_matchers: ['alertname =~ "LogsimNewWarningTemplate|LogsimErrorShareRising|LogsimTemplate(Surge|Silent)"']
    equal: *same_service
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
  - name: logsim-nobody
  # It sends nowhere until you add a destination, such as this one.
  - name: logsim
    # slack_configs:
    #   - api_url_file: /etc/alertmanager/slack-url
    #     channel: "#on-call"
    #     title: '{{ template "logsim.title" . }}'
    #     text: '{{ template "logsim.slack" . }}'
