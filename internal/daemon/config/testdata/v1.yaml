# Version 1 of the config file, with every key that can stand together.
version: 1
name: b
cluster: billing
election: scheduler
peers:
  a: 10.0.0.1:7400
  b: db2.example.com:7400
  c: "[2001:db8::3]:7400"
listen: :7400
data-dir: /var/lib/hustings
secret-file:
  - /etc/hustings/secret
  - /etc/hustings/next-secret
ttl: 3s
max-ttl: 5s
grace: 500ms
mode: quorum
nominator: bully
witness: false
priority: 10
priority-interval: 4s
preempt: true
preempt-delay: 1m
health-command: pg_isready -q
health-interval: 2s
health-timeout: 1s
health-threshold: 2
on-elected: echo up
on-deposed: echo down
on-new-leader: echo "$HUSTINGS_LEADER"
hook-timeout: 10s
http: localhost:8400
log-format: json
log-level: warn
stop-timeout: 45s
on-exit: restart
