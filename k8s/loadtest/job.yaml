# A load test from inside the cluster, which fails when an objective below is missed:
#   kubectl -n comity create secret generic comity-loadtest --from-literal=COMITY_API_KEY=$KEY
#   kubectl kustomize k8s/loadtest | sed 's|image: comity|image: YOUR-REGISTRY/comity|' | kubectl create -f -
#   kubectl -n comity logs --follow job/comity-loadtest
apiVersion: batch/v1
kind: Job
metadata:
  name: comity-loadtest
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        app.kubernetes.io/name: comity
        app.kubernetes.io/component: loadtest
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1034
        runAsGroup: 1034
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: loadtest
          image: comity
          workingDir: /home/bentoml/bento/src
          command: [python, -m, comity, loadtest]
          args:
            - --url=http://comity-gateway:3000
            - --route=analyze
            - --batch=10
            - --concurrency=8
            - --duration=60
            - --max-p99-ms=2500
            - --max-error-rate=0.01
          env:
            - name: HOME
              value: /tmp
            - name: COMITY_API_KEY
              valueFrom:
                secretKeyRef:
                  name: comity-loadtest
                  key: COMITY_API_KEY
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: "1", memory: 512Mi}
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
            sizeLimit: 64Mi
