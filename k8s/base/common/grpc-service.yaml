# A cluster IP balances connections, and a gRPC client opens only one. This name resolves to
# every ready gateway pod, so a client with the round_robin policy balances each call.
apiVersion: v1
kind: Service
metadata:
  name: comity-grpc
  labels:
    app.kubernetes.io/name: comity
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: comity
    app.kubernetes.io/component: gateway
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
