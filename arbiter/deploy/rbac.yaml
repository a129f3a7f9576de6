# The least that an election on the Lease "scheduler" needs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scheduler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scheduler-election
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [scheduler]
    verbs: [list, watch, update]
  # Kubernetes cannot limit this verb by name. Drop it if the Lease exists already.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scheduler-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: scheduler-election
subjects:
  - kind: ServiceAccount
    name: scheduler
