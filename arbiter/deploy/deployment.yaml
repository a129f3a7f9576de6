# Any number of replicas, of which one runs /app/scheduler. Needs rbac.yaml, and
# your image of that program in place of registry.example/scheduler:1.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 3
  selector:
    matchLabels: {app: scheduler}
  template:
    metadata:
      labels: {app: scheduler}
    spec:
      serviceAccountName: scheduler
      # Longer than --stop-timeout, so that the Lease is released and not left to run out.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: hustings
          image: ghcr.io/hustings/hustings:latest
          imagePullPolicy: IfNotPresent
          command: [hustings-fleet, copy-to, /hustings]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: hustings, mountPath: /hustings}
      containers:
        - name: scheduler
          image: registry.example/scheduler:1
          command: [/hustings/hustings-fleet]
          args:
            - run
            - --arbiter=kubernetes://$(NAMESPACE)
            - --election=scheduler
            - --http=:7401
            - --
            - /app/scheduler
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: election, containerPort: 7401}
          livenessProbe:
            httpGet: {path: /healthz, port: election}
          # Not /leader: a rolling update would wait for ever for a standby.
          readinessProbe:
            httpGet: {path: /readyz, port: election}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: hustings, mountPath: /hustings, readOnly: true}
      volumes:
        - {name: hustings, emptyDir: {}}
