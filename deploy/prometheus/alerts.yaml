# Alerts for logsim. docs/dashboards.md gives their thresholds, and what to do about each.
# A job is one deployment, and its instances are the replicas.
groups:
  - name: logsim-incidents
    interval: 10s
    rules:
      # Its labels stay the same while the incident grows, on every replica. What may change is in the annotations.
      # A replica's last word stands while it restarts.
      - record: job_incident:logsim_incident_start_timestamp_seconds:min
        expr: |
          min by (job, incident, cluster, environment, owner) (
            logsim_incident_start_timestamp_seconds
            or (
              last_over_time(logsim_incident_start_timestamp_seconds[15m])
              unless on (job, instance) logsim_incidents_judged_timestamp_seconds
            )
          )

      - record: job_incident:logsim_incident_story_timestamp_seconds:latest
        expr: |
          topk by (job, incident, cluster, environment) (1,
            max by (job, incident, cluster, environment, title, suspect, reasons, owner, runbook, link, commands) (
              last_over_time(logsim_incident_story_timestamp_seconds[15m])
            )
          )
          and on (job, incident, cluster, environment) job_incident:logsim_incident_start_timestamp_seconds:min

      - alert: LogsimIncident
        expr: job_incident:logsim_incident_start_timestamp_seconds:min
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.title }}{{ else }}Incident {{ $labels.incident }}{{ end }}
          suspect: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.suspect }}{{ end }}
          description: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.reasons }}{{ end }}
          owner: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.owner }}{{ end }}
          runbook_url: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.runbook }}{{ end }}
          link: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.link }}{{ end }}
          commands: >-
            {{ range printf "job_incident:logsim_incident_story_timestamp_seconds:latest{job=%q,incident=%q,cluster=%q,environment=%q}"
            $labels.job $labels.incident $labels.cluster $labels.environment | query }}{{ .Labels.commands }}{{ end }}

      # This one is for Alertmanager's inhibit rules, and is sent to nobody.
      # A new template's alert lasts for an hour, so it stays covered after the incident has ended.
      - alert: LogsimCovered
        expr: |
          group by (job, template_id, service, level, cluster, environment, namespace) (
            last_over_time(logsim_incident_covers[15m])
            and on (job, incident) job_incident:logsim_incident_start_timestamp_seconds:min
            or (
              last_over_time(logsim_incident_covers[2h])
              and on (job, template_id, service, level) last_over_time(job_template:logsim_new_problems:rate[2m])
            )
          )
        labels:
          severity: none
        annotations:
          summary: An incident covers this template

  # Rules run in order, and each may use what those above it have just recorded.
  - name: logsim-templates
    interval: 30s # the sample counts below depend on it
    rules:
      # There while the counts show the present. After an outage or a backlog, events are counted late and in a heap.
      - record: job:logsim_records:current_rate2m
        expr: |
          sum by (job) (rate(logsim_records_total[2m])) > 0
          unless on (job) timestamp(logsim_checkpoint_timestamp_seconds) - logsim_checkpoint_timestamp_seconds > 60
          unless on (job) (
            sum by (job, instance) (logsim_consumer_lag_records unless logsim_partition_stalled) > 100
            unless sum by (job, instance) (logsim_consumer_lag_records unless logsim_partition_stalled)
              <= 30 * sum by (job, instance) (rate(logsim_records_total[2m]))
          )

      # There once that has held for about 5 minutes, when the heap has left every rate window.
      - record: job:logsim_settled
        expr: group by (job) (count_over_time(job:logsim_records:current_rate2m[5m]) >= 9)

      # The sum over replicas. A rollout changes pod, host and version, so rates are compared without them.
      # Where input.labels is not set, any further label is the scrape target's own.
      # A muted template is left out here, and so of every alert on rates and shares.
      - record: job_template:logsim_events:rate2m
        expr: |
          (
            sum without (instance, pod, host, version) (
              rate(logsim_template_events_total[2m]) and on (job) last_over_time(logsim_label_info[2m])
            )
            or sum by (job, template_id, service, level) (
              rate(logsim_template_events_total[2m]) unless on (job) last_over_time(logsim_label_info[2m])
            )
          )
          unless on (job, template_id) last_over_time(logsim_template_muted[10m])

      # What a replica calls new, unless another knew it. last_over_time carries an alert through a restart.
      - record: instance_template:logsim_new_problems:rate
        expr: |
          last_over_time(logsim_new_problem_rate[10m])
          unless on (job, template_id, service, level, cluster, environment, namespace)
            time() - last_over_time(logsim_problem_first_seen_timestamp_seconds[1h]) > 3600
          unless on (job, template_id) last_over_time(logsim_template_superseded[1h])
          unless on (job, template_id) last_over_time(logsim_template_muted[10m])

      - record: job_template:logsim_new_problems:rate
        expr: |
          sum without (instance) (
            instance_template:logsim_new_problems:rate and on (job) last_over_time(logsim_label_info[10m])
          )
          or sum by (job, template_id, service, level, template, owner, runbook) (
            instance_template:logsim_new_problems:rate unless on (job) last_over_time(logsim_label_info[10m])
          )

      - alert: LogsimNewErrorTemplate
        expr: job_template:logsim_new_problems:rate{level=~"error|fatal"}
        for: 1m # a message with a name in it makes a few narrow templates before it widens
        labels:
          severity: warning
        annotations:
          summary: 'New {{ $labels.level }} in {{ or $labels.service "the logs" }}: {{ $labels.template }}'
          description: "For examples, run: logsim show {{ $labels.template_id }}"

      - alert: LogsimNewFailureTemplate
        expr: job_template:logsim_new_problems:rate{level="unknown"}
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'New failure in {{ or $labels.service "the logs" }}: {{ $labels.template }}'
          description: "For examples, run: logsim show {{ $labels.template_id }}"

      - alert: LogsimNewWarningTemplate
        expr: job_template:logsim_new_problems:rate{level="warn"} > 30 / 60
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'New warning in {{ or $labels.service "the logs" }}: {{ $labels.template }}'
          description: >-
            {{ $value | printf "%.1f" }} events a second. For examples, run: logsim show {{ $labels.template_id }}

      # Events that used to count under `other` or a narrower template may have moved to any series beside them.
      - record: job_level:logsim_events:movable_rate1h
        expr: |
          sum without (template_id) (
            avg_over_time(job_template:logsim_events:calm_rate2m{template_id="other"}[1h] offset 5m)
            or (
              avg_over_time(job_template:logsim_events:calm_rate2m[1h] offset 5m)
              and on (job, template_id) last_over_time(logsim_template_superseded[1h])
            )
            or 0 * job_template:logsim_events:rate2m
          )

      - alert: LogsimTemplateSurge
        expr: |
          (
            (job_template:logsim_events:rate2m{template_id!="other"} > 20 / 60)
            > 10 * avg_over_time(job_template:logsim_events:calm_rate2m[1h] offset 5m)
              + ignoring (template_id) group_left () job_level:logsim_events:movable_rate1h
            and count_over_time(job_template:logsim_events:calm_rate2m[1h] offset 5m) >= 20
            and on (job) job:logsim_settled
          )
          * on (job, template_id) group_left (template, owner, runbook)
            topk by (job, template_id) (1, last_over_time(logsim_template_info[10m]))
        for: 3m # longer than the rate window, which a heap too quick to show as lag cannot fill
        labels:
          severity: warning
        annotations:
          summary: 'Surge in {{ or $labels.service "the logs" }}: {{ $labels.template }}'
          description: >-
            {{ $value | printf "%.1f" }} events a second, over 10 times the usual rate.
            For examples, run: logsim show {{ $labels.template_id }}

      # What baselines are made of. A surge is left out, or it would become its own baseline within minutes.
      - record: job_template:logsim_events:calm_rate2m
        expr: |
          job_template:logsim_events:rate2m and on (job) job:logsim_settled
          unless ignoring (alertname, alertstate, severity, template, owner, runbook)
            ALERTS{alertname="LogsimTemplateSurge"}

      - record: job_service:logsim_errors:rate2m
        expr: |
          sum without (template_id, level) (
            job_template:logsim_events:rate2m{level=~"error|fatal"} or 0 * job_template:logsim_events:rate2m
          )
          and on (job) job:logsim_settled

      - record: job_service:logsim_errors:ratio_rate2m
        expr: |
          job_service:logsim_errors:rate2m / (sum without (template_id, level) (job_template:logsim_events:rate2m) > 0)

      - alert: LogsimErrorShareRising
        # The odds of an error have tripled: from 2% to 6%, or from 40% to 67%, and then one more point.
        # The errors themselves must have risen too, since a fall in traffic alone raises their share.
        expr: |
          job_service:logsim_errors:ratio_rate2m
            > 3 / (2 + 1 / quantile_over_time(0.5, job_service:logsim_errors:ratio_rate2m[2h] offset 5m)) + 0.01
          and job_service:logsim_errors:rate2m
            > 2 * quantile_over_time(0.5, job_service:logsim_errors:rate2m[2h] offset 5m) + 10 / 60
          and count_over_time(job_service:logsim_errors:ratio_rate2m[2h] offset 5m) >= 20
        for: 4m # after a surge, which names the template and holds this alert back
        labels:
          severity: warning
        annotations:
          summary: 'Errors are rising in {{ or $labels.service "the logs" }}'
          description: >-
            {{ $value | humanizePercentage }} of its events are errors, well over the usual share.
            To see which, run: logsim changes

      # There for a template that has come at least 6 times a minute, without a pause, for half an hour.
      - record: job_template:logsim_events:steady_rate2m
        expr: |
          min_over_time(job_template:logsim_events:calm_rate2m{template_id!="other"}[30m]) >= 6 / 60
          and count_over_time(job_template:logsim_events:calm_rate2m[30m]) >= 50

      - alert: LogsimTemplateSilent
        expr: |
          (
            last_over_time(job_template:logsim_events:steady_rate2m[1h])
            and job_template:logsim_events:calm_rate2m == 0
            unless on (job, template_id) last_over_time(logsim_template_superseded[1h])
            # It may have lost its series on the replica that reads it, and kept an idle one on another.
            unless ignoring (template_id) job_template:logsim_events:calm_rate2m{template_id="other"} > 0
          )
          * on (job, template_id) group_left (template, owner, runbook)
            topk by (job, template_id) (1, last_over_time(logsim_template_info[10m]))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'Gone silent in {{ or $labels.service "the logs" }}: {{ $labels.template }}'
          description: "For its last examples, run: logsim show {{ $labels.template_id }}"

  - name: logsim-health
    interval: 30s
    rules:
      # While a partition moves, two replicas can report it.
      - record: job:logsim_consumer_lag_records:sum
        expr: sum by (job) (max by (job, topic, partition) (logsim_consumer_lag_records))

      - alert: LogsimLagGrowing
        expr: |
          job:logsim_consumer_lag_records:sum > 1000
          and job:logsim_consumer_lag_records:sum > 60 * sum by (job) (rate(logsim_records_total[5m]))
          and deriv(job:logsim_consumer_lag_records:sum[10m]) > 0
        for: 15m # longer than the slope's window, so that the step after an outage is not taken for growth
        labels:
          severity: warning
        annotations:
          summary: logsim is falling behind
          description: "{{ $value | humanize }} records are waiting, and their number has grown for 15 minutes."

      - alert: LogsimStalled
        expr: timestamp(logsim_checkpoint_timestamp_seconds) - logsim_checkpoint_timestamp_seconds > 120
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "logsim has stalled on {{ $labels.instance }}"
          description: It answers scrapes, but has made no checkpoint for 5 minutes.

      - alert: LogsimIncidentsNotJudged
        expr: |
          timestamp(logsim_incidents_judged_timestamp_seconds) - logsim_incidents_judged_timestamp_seconds > 120
          or logsim_baseline_timestamp_seconds unless on (job, instance) logsim_incidents_judged_timestamp_seconds
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "logsim cannot look for incidents on {{ $labels.instance }}"
          description: It raises no new incident, and resolves none. Its log says where it fails.

      - alert: LogsimDown
        # Not `up`, which says nothing of a target that has vanished, nor of which jobs are logsim's.
        expr: group by (job) (last_over_time(logsim_events_total[1d])) unless on (job) logsim_events_total
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: logsim is down
          description: No replica has answered a scrape for 10 minutes.

      - alert: LogsimNoInput
        # A daemon that cannot reach Kafka goes on making checkpoints, and sees no lag.
        expr: |
          sum by (job) (rate(logsim_records_total[5m])) == 0
          and sum by (job) (rate(logsim_records_total[1d])) > 1 / 60
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: logsim is reading nothing
          description: No record has come for 20 minutes.

      - alert: LogsimConfigFaulty
        expr: logsim_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "logsim cannot load its configuration on {{ $labels.instance }}"
          description: It keeps the rules that it had, and would not start again. Its log names the fault.

      - alert: LogsimSeriesBudgetExhausted
        expr: |
          sum by (job) (rate(logsim_template_events_total{template_id="other"}[10m]))
            / sum by (job) (rate(logsim_template_events_total[10m])) > 0.05
          and on (job) logsim_series >= logsim_series_budget
        for: 30m
        labels:
          severity: info
        annotations:
          summary: logsim's series budget is exhausted
          description: "{{ $value | humanizePercentage }} of events count under `other`, where no alert can see them."
