apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: logsim
  labels:
    app.kubernetes.io/name: logsim
spec:
  serviceName: logsim
  replicas: 2 # more than there are partitions would sit idle
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: logsim
  template:
    metadata:
      labels:
        app.kubernetes.io/name: logsim
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named logsim would add LOGSIM_* variables, which logsim reads as settings
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: logsim
          image: registry.example.com/logsim:0.3.0 # build deploy/Dockerfile and push it to your own registry
          env:
            - {name: LOGSIM_CONFIG, value: /etc/logsim/logsim.yaml}
            - name: PAGE_TOKEN
              valueFrom:
                secretKeyRef: {name: logsim-token, key: token}
          envFrom:
            - secretRef: {name: logsim, optional: true} # credentials, as variables for logsim.yaml to expand
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Not /readyz: a restart does nothing for a broker that is down.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/logsim, readOnly: true}
            - {name: state, mountPath: /var/lib/logsim}
            - {name: tmp, mountPath: /tmp} # the HTTP server spools large answers there
      volumes:
        - name: config
          configMap: {name: logsim}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
