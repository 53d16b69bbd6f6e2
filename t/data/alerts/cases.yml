# For "promtool test rules". Zone "ill" sets off each alert; zone "well" comes
# close, and series with no zone are a kube-apiserver's.

rule_files: [../../../conf/prometheus-alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'nginx_apf_arrived_requests_total{zone="ill", priority_level="a"}', values: 0+1000x20 }
      - { series: 'nginx_apf_arrived_requests_total{zone="well", priority_level="a"}', values: 0+1000x20 }
      - { series: 'apiserver_flowcontrol_rejected_requests_total{zone="ill", priority_level="a", reason="time-out"}', values: 0+50x20 }
      - { series: 'apiserver_flowcontrol_rejected_requests_total{zone="well", priority_level="a", reason="time-out"}', values: 0+5x20 }
      - { series: 'apiserver_flowcontrol_rejected_requests_total{zone="well", priority_level="a", reason="cancelled"}', values: 0+500x20 }
    alert_rule_test:
      - { alertname: ApfRequestsRefused, eval_time: 5m }
      - alertname: ApfRequestsRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, zone: ill, priority_level: a }
            exp_annotations:
              summary: Level a of zone ill refuses 5% of its requests.

  - interval: 1m
    input_series:
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone="ill", priority_level="a", execute="true", le="5"}', values: 0+80x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone="well", priority_level="a", execute="true", le="5"}', values: 0+95x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{priority_level="a", execute="true", le="5"}', values: 0+0x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone="ill", priority_level="a", execute="true", le="10"}', values: 0+100x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone="well", priority_level="a", execute="true", le="10"}', values: 0+100x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{priority_level="a", execute="true", le="10"}', values: 0+100x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone="ill", priority_level="a", execute="true", le="+Inf"}', values: 0+100x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{zone="well", priority_level="a", execute="true", le="+Inf"}', values: 0+100x20 }
      - { series: 'apiserver_flowcontrol_request_wait_duration_seconds_bucket{priority_level="a", execute="true", le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: ApfLongWaits
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, zone: ill, priority_level: a }
            exp_annotations:
              summary: A tenth of the requests in level a of zone ill wait more than 5 seconds.

  - interval: 1m
    input_series:
      - { series: 'apiserver_flowcontrol_current_inqueue_requests{instance="n", zone="ill", priority_level="a"}', values: 90+0x20 }
      - { series: 'apiserver_flowcontrol_current_inqueue_requests{instance="n", zone="well", priority_level="a"}', values: 70+0x20 }
      - { series: 'apiserver_flowcontrol_current_inqueue_requests{instance="n", zone="well", priority_level="idle"}', values: 0+0x20 }
      - { series: 'apiserver_flowcontrol_dispatched_requests_total{instance="n", zone="ill", priority_level="a"}', values: 7+0x20 }
      - { series: 'apiserver_flowcontrol_dispatched_requests_total{instance="n", zone="well", priority_level="a"}', values: 7+1x20 }
      - { series: 'apiserver_flowcontrol_dispatched_requests_total{instance="n", zone="well", priority_level="idle"}', values: 7+0x20 }
      - { series: 'nginx_apf_zone_backlog_limit_requests{instance="n", zone="ill"}', values: 100+0x20 }
      - { series: 'nginx_apf_zone_backlog_limit_requests{instance="n", zone="well"}', values: 100+0x20 }
    alert_rule_test:
      - alertname: ApfLevelStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, instance: "n", zone: ill, priority_level: a }
            exp_annotations:
              summary: Requests wait in level a of zone ill on n, and none gets a seat.
      - alertname: ApfBacklogNearlyFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: "n", zone: ill }
            exp_annotations:
              summary: The backlog of zone ill on n is over 80% full.

  - interval: 1m
    input_series:
      - { series: 'nginx_apf_zone_used_records{instance="n", zone="ill", kind="series"}', values: 95+0x20 }
      - { series: 'nginx_apf_zone_used_records{instance="n", zone="well", kind="series"}', values: 85+0x20 }
      - { series: 'nginx_apf_zone_used_records{instance="n", zone="well", kind="details"}', values: 100+0x20 }
      - { series: 'nginx_apf_zone_records{instance="n", zone="ill", kind="series"}', values: 100+0x20 }
      - { series: 'nginx_apf_zone_records{instance="n", zone="well", kind="series"}', values: 100+0x20 }
      - { series: 'nginx_apf_zone_records{instance="n", zone="well", kind="details"}', values: 100+0x20 }
      - { series: 'nginx_apf_recovered_seats_total{instance="n", zone="ill"}', values: 0+0x4 3+0x15 }
      - { series: 'nginx_apf_recovered_seats_total{instance="n", zone="well"}', values: 3+0x20 }
    alert_rule_test:
      - alertname: ApfZoneMemoryLow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: "n", zone: ill, kind: series }
            exp_annotations:
              summary: Zone ill on n is short of series records. Raise its size.
      - alertname: ApfSeatsRecovered
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, instance: "n", zone: ill }
            exp_annotations:
              summary: A worker on n ended while it ran requests of zone ill.
      - { alertname: ApfSeatsRecovered, eval_time: 20m }

  - interval: 1m
    input_series:
      - { series: 'nginx_apf_fleet_link{instance="n", zone="ill", state="up"}', values: 0+0x20 }
      - { series: 'nginx_apf_fleet_link{instance="n", zone="well", state="up"}', values: 1+0x18 0 0 }
      - { series: 'nginx_apf_fleet_link{instance="n", zone="well", state="slow"}', values: 0+0x20 }
      - { series: 'nginx_apf_fleet_replicas{zone="ill"}', values: 4+0x20 }
      - { series: 'nginx_apf_fleet_replicas{zone="well"}', values: 3+0x10 4+0x9 }
      - { series: 'nginx_apf_fleet_configured_replicas{zone="ill"}', values: 3+0x20 }
      - { series: 'nginx_apf_fleet_configured_replicas{zone="well"}', values: 3+0x20 }
    alert_rule_test:
      - alertname: ApfFleetLinkDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: "n", zone: ill }
            exp_annotations:
              summary: Zone ill on n gets no lease from its fleet's server. Its error log says why.
      - alertname: ApfFleetTooLarge
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, zone: ill }
            exp_annotations:
              summary: Zone ill has 4 replicas, which would exceed its seats without the fleet's server. Raise replicas.
