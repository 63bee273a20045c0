apiVersion: v1
kind: Service
metadata:
  name: comity-postgresql
  labels:
    app.kubernetes.io/name: comity-postgresql
spec:
  selector:
    app.kubernetes.io/name: comity-postgresql
  ports:
    - name: postgresql
      port: 5432
      targetPort: postgresql
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: comity-postgresql
  labels:
    app.kubernetes.io/name: comity-postgresql
spec:
  serviceName: comity-postgresql
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: comity-postgresql
  template:
    metadata:
      labels:
        app.kubernetes.io/name: comity-postgresql
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        # The image's `postgres` user.
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: postgresql
          # Another major version cannot read this one's files: it takes a dump and a restore.
          image: postgres:17
          env:
            - name: POSTGRES_USER
              value: comity
            - name: POSTGRES_DB
              value: comity
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: comity-postgresql
                  key: password
            # A folder within the volume, whose root may hold lost+found.
            - name: PGDATA
              value: /var/lib/postgresql/data/cluster
          ports:
            - name: postgresql
              containerPort: 5432
          # Over TCP, because the server that first creates the database listens only on a socket.
          # There is no liveness probe, which could cut a long recovery short.
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=comity]
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /var/lib/postgresql/data
            - name: sockets
              mountPath: /var/run/postgresql
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: sockets
          emptyDir: {}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
