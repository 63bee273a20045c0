# The secret between the gateway and its runners. Without it none of them starts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
spec:
  template:
    spec:
      containers:
        - name: comity
          env:
            - name: COMITY_RUNNER_KEY
              valueFrom:
                secretKeyRef:
                  name: comity-secrets
                  key: COMITY_RUNNER_KEY
