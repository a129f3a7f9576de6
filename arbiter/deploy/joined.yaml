# The embedded quorum for any number of replicas: three witnesses vote, and workers
# join them and share 12 copies of /app/worker. Needs your image of that program in
# place of registry.example/worker:1, and a secret:
#
#   kubectl create secret generic hustings --from-literal=secret="$(hustings keygen)"
apiVersion: v1
kind: Service
metadata:
  name: witness
spec:
  clusterIP: None
  # Witnesses must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app: witness}
  ports:
    - {name: members, port: 7400}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: witness
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: witness}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: witness
spec:
  serviceName: witness
  replicas: 3 # as many as --peers names
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: witness}
  template:
    metadata:
      labels: {app: witness}
    spec:
      automountServiceAccountToken: false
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
            matchLabels: {app: witness}
      containers:
        - name: witness
          image: ghcr.io/hustings/hustings:latest
          imagePullPolicy: IfNotPresent
          command: [hustings]
          args:
            - node
            - --witness
            - --name=$(POD)
            - --peers=witness-0=witness-0.witness:7400,witness-1=witness-1.witness:7400,witness-2=witness-2.witness:7400
            - --secret-file=/etc/hustings/secret
            - --data-dir=/var/lib/hustings/data
            - --http=:7401
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: members, containerPort: 7400}
            - {name: election, containerPort: 7401}
          # No limit on CPU: a witness that is throttled answers late.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          livenessProbe:
            httpGet: {path: /healthz, port: election}
          readinessProbe:
            httpGet: {path: /readyz, port: election}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /etc/hustings, readOnly: true}
            - {name: promises, mountPath: /var/lib/hustings}
      volumes:
        - name: secret
          secret: {secretName: hustings, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: promises
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 64Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 4 # scale it freely
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      automountServiceAccountToken: false
      # Longer than --stop-timeout, so that the leases are released and not left to run out.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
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
        - name: worker
          image: registry.example/worker:1
          command: [/hustings/hustings]
          args:
            - run
            - --name=$(POD)
            - --join=witness:7400
            - --secret-file=/etc/hustings/secret
            - --election=worker
            - --shards=12 # without this, one worker runs the command
            - --http=:7401
            - --
            - /app/worker
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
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
      volumes:
        - {name: hustings, emptyDir: {}}
        - name: secret
          secret: {secretName: hustings, defaultMode: 0440}
