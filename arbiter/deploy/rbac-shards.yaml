# Beside rbac.yaml, for shard sets and for listing elections. A set's Leases have
# names that are chosen at run time, so give it a namespace of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scheduler-shards
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scheduler-shards
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: scheduler-shards
subjects:
  - kind: ServiceAccount
    name: scheduler
