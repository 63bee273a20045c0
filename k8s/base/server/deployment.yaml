apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity
spec:
  # No `replicas`: the autoscaler owns that number, and applying again must not reset it.
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  minReadySeconds: 5
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "3000"
    spec:
      automountServiceAccountToken: false
      # Service links would add variables such as COMITY_GRPC_PORT=tcp://..., which are settings.
      enableServiceLinks: false
      # More than COMITY_DRAIN_DELAY_S and COMITY_DRAIN_TIMEOUT_S together.
      terminationGracePeriodSeconds: 315
      securityContext:
        runAsNonRoot: true
        # The image's `bentoml` user. The kubelet can only verify a numeric id.
        runAsUser: 1034
        runAsGroup: 1034
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {}
      containers:
        - name: comity
          image: comity
          workingDir: /home/bentoml/bento/src
          envFrom:
            - configMapRef:
                name: comity-settings
          env:
            # BentoML writes to its home at start, and the image's one is read-only here.
            - name: BENTOML_HOME
              value: /tmp/bentoml
            - name: HOME
              value: /tmp
          ports:
            - name: http
              containerPort: 3000
          startupProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /livez
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
          # A refusal to start then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 2Gi
