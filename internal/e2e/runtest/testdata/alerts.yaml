# For "promtool test rules". Each case lists all that fires, so no other rule may.
rule_files: [../../../../packaging/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy cluster, through one failover
    interval: 1m
    input_series:
      - { series: 'up{job="hustings",instance="a"}', values: 1x9 }
      - { series: 'up{job="printer",instance="p"}', values: 0x9 }
      - { series: 'hustings_ready{job="hustings",instance="a",election="e"}', values: 1x9 }
      - { series: 'hustings_is_leader{job="hustings",instance="a",election="e"}', values: 1x7 0 0 }
      - { series: 'hustings_serving{job="hustings",instance="a",election="e"}', values: 1x7 0 0 }
      - { series: 'hustings_is_leader{job="hustings",instance="b",election="e"}', values: 0x8 1 }
      - { series: 'hustings_serving{job="hustings",instance="b",election="e"}', values: 0x9 }
      - { series: 'hustings_leader_changes_total{job="hustings",instance="a",election="e"}', values: 1x8 2 }
      - { series: 'hustings_peers{job="hustings",instance="a",election="e"}', values: 2x9 }
      - { series: 'hustings_peers_reachable{job="hustings",instance="a",election="e"}', values: 2x9 }
      - { series: 'hustings_ttl_seconds{job="hustings",instance="a",election="e"}', values: 2x9 }
      - { series: 'hustings_renewal_duration_seconds_bucket{job="hustings",instance="a",election="e",le="0.1"}', values: 0+60x9 }
      - { series: 'hustings_renewal_duration_seconds_bucket{job="hustings",instance="a",election="e",le="+Inf"}', values: 0+60x9 }
      - { series: 'hustings_cron_last_outcome{job="hustings",instance="a",election="e",outcome="failed"}', values: 0x6 1x2 }
    promql_expr_test:
      - { expr: &firing 'count without (alertstate, severity) (ALERTS{alertstate="firing"})', eval_time: 9m, exp_samples: [] }

  - name: every member of one cluster is down, beside another cluster
    interval: 1m
    input_series:
      - { series: 'up{job="hustings-1",instance="a"}', values: 1 0x8 }
      - { series: 'up{job="hustings-1",instance="b"}', values: 1 0x8 }
      - { series: 'hustings_is_leader{job="hustings-1",instance="a",election="e"}', values: 1 stale }
      - { series: 'up{job="hustings-2",instance="c"}', values: 1x9 }
      - { series: 'up{job="hustings-2",instance="d"}', values: 0x9 }
      - { series: 'hustings_ready{job="hustings-2",instance="c",election="e"}', values: 1x9 }
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="HustingsDown",job="hustings-1"}', value: 1 }]

  - name: every member is down, and discovery has dropped them
    interval: 1m
    input_series:
      - { series: 'hustings_ready{job="any",instance="a",election="e"}', values: 1 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="HustingsDown"}', value: 1 }]

  - name: each election and shard set is judged by itself
    interval: 1m
    input_series:
      - { series: 'hustings_ready{job="j",instance="a"}', values: 1x9 }
      - { series: 'hustings_is_leader{job="j",instance="a",election="vacant"}', values: 0x9 }
      - { series: 'hustings_is_leader{job="j",instance="a",election="unready"}', values: 1x9 }
      - { series: 'hustings_serving{job="j",instance="a",election="unready"}', values: 0x9 }
      - { series: 'hustings_cron_last_outcome{job="j",instance="a",election="unready",outcome="failed"}', values: 1x9 }
      - { series: 'hustings_is_leader{job="j",instance="a",election="whole"}', values: 0x9 }
      - { series: 'hustings_shard_keys{job="j",instance="a",election="whole"}', values: 8x9 }
      - { series: 'hustings_shard_keys_owned{job="j",instance="a",election="whole"}', values: 4x9 }
      - { series: 'hustings_shard_keys_owned{job="j",instance="b",election="whole"}', values: 4x9 }
      - { series: 'hustings_shard_synced{job="j",instance="a",election="whole"}', values: 1x9 }
      - { series: 'hustings_shard_members{job="j",instance="a",election="whole"}', values: 2x9 }
      - { series: 'hustings_shard_keys{job="j",instance="a",election="short"}', values: 8x9 }
      - { series: 'hustings_shard_keys_owned{job="j",instance="a",election="short"}', values: 7x9 }
      - { series: 'hustings_shard_synced{job="j",instance="a",election="cut-off"}', values: 0x9 }
      - { series: 'hustings_shard_members{job="j",instance="a",election="deserted"}', values: 0x9 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="HustingsNoLeader",job="j",election="vacant"}', value: 1 }
          - { labels: '{alertname="HustingsNotServing",job="j",instance="a",election="unready"}', value: 1 }
          - { labels: '{alertname="HustingsCronFailed",job="j",instance="a",election="unready",outcome="failed"}', value: 1 }
          - { labels: '{alertname="HustingsShardsUnowned",job="j",election="short"}', value: 1 }
          - { labels: '{alertname="HustingsShardsUnowned",job="j",election="cut-off"}', value: 1 }
          - { labels: '{alertname="HustingsShardsUnowned",job="j",election="deserted"}', value: 1 }

  - name: a poor network, on a member of several elections
    interval: 1m
    input_series:
      - { series: 'hustings_ready{job="j",instance="a",election="e"}', values: 1x9 }
      - { series: 'hustings_leader_changes_total{job="j",instance="a",election="e"}', values: 0+1x9 }
      - { series: 'hustings_peers{job="j",instance="a",election="e"}', values: 2x9 }
      - { series: 'hustings_peers_reachable{job="j",instance="a",election="e"}', values: 1x9 }
      - { series: 'hustings_ttl_seconds{job="j",instance="a",election="e"}', values: 2x9 }
      - { series: 'hustings_renewal_duration_seconds_bucket{job="j",instance="a",le="0.25"}', values: 0x9 }
      - { series: 'hustings_renewal_duration_seconds_bucket{job="j",instance="a",le="0.5"}', values: 0+60x9 }
      - { series: 'hustings_renewal_duration_seconds_bucket{job="j",instance="a",le="+Inf"}', values: 0+60x9 }
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="HustingsLeaderChangesOften",job="j",election="e"}', value: 1 }
          - { labels: '{alertname="HustingsPeerUnreachable",job="j",instance="a"}', value: 1 }
          - { labels: '{alertname="HustingsSlowRenewals",job="j",instance="a"}', value: 1 }
