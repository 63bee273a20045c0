apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity
spec:
  template:
    spec:
      containers:
        - name: comity
          command: [python, -m, comity, serve, --runner, bots]
          env:
            # This runner makes the account look-ups. It is given none of the other secrets.
            - name: COMITY_GITHUB_TOKEN
              valueFrom:
                secretKeyRef:
                  name: comity-secrets
                  key: COMITY_GITHUB_TOKEN
                  optional: true
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 768Mi}
