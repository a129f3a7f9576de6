# /etc/hustings/config.yaml. The keys are the flags of "hustings run", and a flag
# or a HUSTINGS_* variable beats its key. One file can serve every member.
version: 1

# Every voter, this one included. Three survive one failure, and five survive two.
peers:
  host1: host1.example.com:7400
  host2: host2.example.com:7400
  host3: host3.example.com:7400

# This member's name among the peers. The default is the host name.
#name: host1

# For "hustings status" and "hustings resign". The systemd unit gives the member
# its own copy of this file, and a data directory.
secret-file: /etc/hustings/secret

# A host that is lost is replaced in about one TTL. On a loss the command has three
# quarters of the grace between TERM and KILL; on a voluntary stop, stop-timeout.
ttl: 2s
#grace: 500ms
#stop-timeout: 30s

# /leader, /metrics, /healthz, /readyz and the dashboard. It asks for no password.
http: localhost:8400

# The higher leads, but takes over from a sitting leader only with preempt.
#priority: 10
#preempt: true

# A member that fails this check hands over, and does not campaign.
#health-command: pg_isready --quiet
