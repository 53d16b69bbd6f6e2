# Prometheus alerts for apf_metrics. docs/operating.md says what to do next.
#
# zone!="" keeps out a kube-apiserver's own metrics, which have the same names.

groups:
  - name: nginx-apf
    rules:
      - alert: ApfRequestsRefused
        expr: |
          sum by (zone, priority_level) (rate(apiserver_flowcontrol_rejected_requests_total{zone!="", reason!="cancelled"}[5m]))
            / sum by (zone, priority_level) (rate(nginx_apf_arrived_requests_total[5m]))
            > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Level {{ $labels.priority_level }} of zone {{ $labels.zone }} refuses {{ $value | humanizePercentage }} of its requests.

      - alert: ApfLongWaits
        expr: |
          histogram_quantile(0.9, sum by (zone, priority_level, le) (rate(apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone!="", execute="true"}[5m])))
            > 5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A tenth of the requests in level {{ $labels.priority_level }} of zone {{ $labels.zone }} wait more than 5 seconds.

      - alert: ApfLevelStalled
        expr: |
          sum by (instance, zone, priority_level) (min_over_time(apiserver_flowcontrol_current_inqueue_requests{zone!=""}[5m])) > 0
            and sum by (instance, zone, priority_level) (rate(apiserver_flowcontrol_dispatched_requests_total{zone!=""}[5m])) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Requests wait in level {{ $labels.priority_level }} of zone {{ $labels.zone }} on {{ $labels.instance }}, and none gets a seat.

      - alert: ApfBacklogNearlyFull
        expr: |
          sum by (instance, zone) (apiserver_flowcontrol_current_inqueue_requests{zone!=""})
            > 0.8 * sum by (instance, zone) (nginx_apf_zone_backlog_limit_requests)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The backlog of zone {{ $labels.zone }} on {{ $labels.instance }} is over 80% full.

      # Details are the first to run out in an overload, and no harm comes of it.
      - alert: ApfZoneMemoryLow
        expr: |
          nginx_apf_zone_used_records{kind!="details"} / nginx_apf_zone_records > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Zone {{ $labels.zone }} on {{ $labels.instance }} is short of {{ $labels.kind }} records. Raise its size.

      - alert: ApfSeatsRecovered
        expr: |
          increase(nginx_apf_recovered_seats_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A worker on {{ $labels.instance }} ended while it ran requests of zone {{ $labels.zone }}.

      - alert: ApfFleetLinkDown
        expr: |
          max by (instance, zone) (nginx_apf_fleet_link{state="up"}) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Zone {{ $labels.zone }} on {{ $labels.instance }} gets no lease from its fleet's server. Its error log says why.

      - alert: ApfFleetTooLarge
        expr: |
          max by (zone) (nginx_apf_fleet_replicas) > min by (zone) (nginx_apf_fleet_configured_replicas)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Zone {{ $labels.zone }} has {{ $value }} replicas, which would exceed its seats without the fleet's server. Raise replicas.
