apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity
spec:
  template:
    spec:
      containers:
        - name: comity
          command: [python, -m, comity, serve]
          envFrom:
            - configMapRef:
                name: comity-settings
            - secretRef:
                name: comity-secrets
          env:
            # Required: without its keys the gateway does not start, rather than starting open.
            - name: COMITY_API_KEYS
              valueFrom:
                secretKeyRef:
                  name: comity-secrets
                  key: COMITY_API_KEYS
          ports:
            - name: grpc
              containerPort: 50051
          # Plain /readyz fails when any runner is down. That would take every gateway out of the
          # Service, and with them the routes that do not need that runner.
          startupProbe:
            httpGet:
              path: /readyz?runners=false
          readinessProbe:
            httpGet:
              path: /readyz?runners=false
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: "2", memory: 768Mi}
