apiVersion: v1
kind: Service
metadata:
  name: comity
spec:
  ports:
    - name: http
      port: 3000
      targetPort: http
