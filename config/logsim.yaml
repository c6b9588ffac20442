# Every setting, at its default. `logsim check-config --config FILE` shows what a file comes to.
# Flags beat LOGSIM_* variables, which beat this file. In a value, ${NAME} and ${NAME:-default} expand.
# Durations are written as 90s, 15m, 12h or 30d. Patterns are RE2.
# `run` reloads input.drop and mining's masks, secrets and pinned when the file changes. The rest needs a restart.

kafka:
  brokers: localhost:9092
  topics: []             # names, or regexes that start with ^: [logs, '^app[.].*']
  group: logsim
  start: earliest        # where a new group starts; or latest, a time such as 2027-03-09T03:00Z, or a duration such as 6h
  sharing_topic:         # a compacted topic through which replicas agree on templates
  properties: {}         # any of librdkafka's, for example:
  #   security.protocol: SASL_SSL
  #   sasl.mechanism: SCRAM-SHA-512
  #   sasl.username: logsim
  #   sasl.password: ${KAFKA_PASSWORD}

input:
  format: auto           # or only one of plain, json, logfmt, otlp; anything else is then a plain line
  encoding: utf-8        # gb18030, big5, utf-16, latin1 and the other WHATWG labels
  timezone:              # of timestamps that name no zone: Asia/Shanghai, UTC, '+08:00'
  message_field:         # dotted paths, tried before the usual fields: payload.text
  level_field:
  service_field:
  time_field:
  request_field:         # where a request's id is, if not under trace_id, request_id or the like
  levels: {}             # your own names for levels, in headers and fields: {audit: info, sev1: fatal, 35: warn}
  header_pattern:        # cuts off what it matches: '^(?P<service>\S+) (?P<level>\w+) >> '
  event_start:           # other lines belong to the event above them: '^\d{4}-'
  drop: []               # events to skip and count as dropped: ['GET /healthz']
  max_services: 500      # further services count as `other`
  labels: []             # more labels on the counts: [namespace, version, {team: kubernetes.labels.team}]
  max_label_values: 100  # for each label; further values count as `other`

mining:
  capacity: 50000        # templates; those seen once leave first
  idle_time: 30d         # a template not seen for this long leaves
  masks: {}              # your own slots: {ORDER: 'ord-[a-z]+'} gives <ORDER>
  secrets: []            # your own secrets; a pattern's first group, if it has one, is what gets masked
  pinned: {}             # your own named templates, which always win, for example:
  #   declined: 'card <*> declined: code 51'
  #   checkout:
  #     match: ['order <NUM> took <TIME:took>', '订单<NUM>耗时<TIME:took>']   # a named slot becomes a metric
  #     fields: {region: <*>}                                               # and so does a field
  #     owner: payments
  #     runbook: https://wiki.example/checkout
  #     mute: false

output:
  topic:                 # an existing topic, to which each record goes on with its template's id
  format: record         # unchanged, secrets too; or event, for the JSON of `mine --output events`
  keep_per_minute:       # of each template and service; the rest are sampled, but never warnings, errors or new templates

state:
  directory:             # by default ~/.local/state/logsim/GROUP on Linux
  checkpoint_interval: 1s
  history_by_minute: 2d  # how far back from the latest event counts are kept by the minute
  history_by_hour: 30d

metrics:
  series_budget: 5000    # further events count under template_id="other"
  hold_new: 30s          # a new series shows 0 for this long, or longer if Prometheus scrapes less often
  keep_superseded: 15m   # how long a widened template's old series stays
  keep_idle: 1d          # how long a silent series stays
  max_pinned_values: 100 # for each named <*> or field of a pin; further values count as `other`

http:
  listen: 127.0.0.1:9464
  page:                  # the page and its API: on for loopback, off for any other address, unless set
  examples: false        # whether the page may read lines from Kafka
  peers: []              # the replicas as HOST:PORT, whose counts the page adds up; a name stands for all its addresses
  token:                 # guards the page and the API, as in ${LOGSIM_TOKEN}; the same on every replica
  external_url:          # the page's address, for the links and commands in alerts, as in https://logs.example.com

meaning:                 # search by meaning, which needs logsim[semantic]
  enabled:               # unless set: off in the daemon, and on in `show` and `changes` once the model is here
  model: ibm-granite/granite-embedding-107m-multilingual   # a name on the Hugging Face hub, or a folder

log:
  format: text           # or json
  level: info            # debug, info, warn or error
