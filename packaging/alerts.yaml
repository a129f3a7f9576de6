# Prometheus rules: name this file under "rule_files". Scrape each cluster as a job of
# its own, whose name begins with "hustings".
groups:
  - name: hustings
    rules:
      # With every member down there is no series for the other rules to judge.
      - alert: HustingsDown
        expr: max by (job) (up{job=~"hustings.*"}) == 0 or on () absent(hustings_ready)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No member answers Prometheus.

      # A shard set has no leader. If your voters only vote, for elections of other
      # names, leave theirs out with hustings_is_leader{election!="default"}.
      - alert: HustingsNoLeader
        expr: max by (job, election) (hustings_is_leader) == 0 unless on (job, election) hustings_shard_keys
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Nobody leads {{ $labels.election }}. "hustings status" says why.

      - alert: HustingsNotServing
        expr: hustings_is_leader == 1 and hustings_serving == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The leader of {{ $labels.election }} is not ready, or is still draining.

      - alert: HustingsShardsUnowned
        expr: >-
          sum by (job, election) (hustings_shard_keys_owned) < max by (job, election) (hustings_shard_keys)
          or max by (job, election) (hustings_shard_synced) == 0
          or max by (job, election) (hustings_shard_members) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Some keys of {{ $labels.election }} have no owner that Prometheus can see.

      - alert: HustingsLeaderChangesOften
        expr: max by (job, election) (increase(hustings_leader_changes_total[10m])) > 3
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The leader of {{ $labels.election }} changed more than three times in ten minutes.

      - alert: HustingsPeerUnreachable
        expr: max by (job, instance) (hustings_peers - hustings_peers_reachable) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach every other member."

      - alert: HustingsSlowRenewals
        expr: >-
          histogram_quantile(0.99, sum by (job, instance, le) (rate(hustings_renewal_duration_seconds_bucket[5m])))
          > min by (job, instance) (hustings_ttl_seconds) / 10
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Renewals on {{ $labels.instance }} take more than a tenth of the TTL.

      - alert: HustingsCronFailed
        expr: hustings_cron_last_outcome{outcome=~"failed|stopped|missed"} == 1 and on (job, instance, election) hustings_is_leader == 1
        labels: { severity: warning }
        annotations:
          summary: "The outcome of the last tick of {{ $labels.election }} is: {{ $labels.outcome }}."
