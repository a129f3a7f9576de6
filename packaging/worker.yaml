# /etc/hustings/worker.yaml, for hustings-worker.service. The keys are the flags of
# "hustings run". One file can serve every worker.
version: 1

# Any of the voters. A worker learns of the rest, and follows a change of them.
join:
  - host1.example.com:7400
  - host2.example.com:7400
  - host3.example.com:7400

# For "hustings status". The systemd unit gives the worker its own copy of this file.
secret-file: /etc/hustings/secret

# So many copies, spread over the workers, each with its number in HUSTINGS_SHARD.
# Without this, one worker runs the command.
shards: 12
