apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity-gateway
spec:
  template:
    spec:
      containers:
        - name: comity
          env:
            - name: COMITY_DATABASE
              value: postgresql://comity@comity-postgresql:5432/comity
            # The driver reads it from here, so it needs no escaping for the URL.
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef:
                  name: comity-postgresql
                  key: password
            - name: COMITY_POLICY
              value: /policy/policy.toml
          volumeMounts:
            - name: policy
              mountPath: /policy
              readOnly: true
      volumes:
        - name: policy
          configMap:
            name: comity-policy
