# The embedded quorum: three members that need nothing from the API server. Needs
# your image of /app/scheduler in place of registry.example/scheduler:1, and a secret:
#
#   kubectl create secret generic scheduler --from-literal=secret="$(hustings keygen)"
apiVersion: v1
kind: Service
metadata:
  name: scheduler
spec:
  clusterIP: None
  # Members must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app: scheduler}
  ports:
    - {name: members, port: 7400}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: scheduler}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: scheduler
spec:
  serviceName: scheduler
  replicas: 3 # as many as --peers names
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: scheduler}
  template:
    metadata:
      labels: {app: scheduler}
    spec:
      automountServiceAccountToken: false
      # Longer than --stop-timeout, so that the lease is released and not left to run out.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: scheduler}
      initContainers:
        - name: hustings
          image: ghcr.io/hustings/hustings:latest
          imagePullPolicy: IfNotPresent
          command: [hustings, copy-to, /hustings]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: hustings, mountPath: /hustings}
      containers:
        - name: scheduler
          image: registry.example/scheduler:1
          command: [/hustings/hustings]
          args:
            - run
            - --name=$(POD)
            - --peers=scheduler-0=scheduler-0.scheduler:7400,scheduler-1=scheduler-1.scheduler:7400,scheduler-2=scheduler-2.scheduler:7400
            - --secret-file=/etc/hustings/secret
            - --data-dir=/var/lib/hustings/data
            - --http=:7401
            - --
            - /app/scheduler
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: members, containerPort: 7400}
            - {name: election, containerPort: 7401}
          livenessProbe:
            httpGet: {path: /healthz, port: election}
          readinessProbe:
            httpGet: {path: /readyz, port: election}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: hustings, mountPath: /hustings, readOnly: true}
            - {name: secret, mountPath: /etc/hustings, readOnly: true}
            - {name: promises, mountPath: /var/lib/hustings}
      volumes:
        - {name: hustings, emptyDir: {}}
        - name: secret
          secret: {secretName: scheduler, defaultMode: 0440}
  # A volume may be emptied, but never restored from a snapshot.
  volumeClaimTemplates:
    - metadata:
        name: promises
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 64Mi}
