# A runner that has no URL runs inside the gateway's process, as in the one-pod overlays.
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
            - name: COMITY_TONE_URL
              value: http://comity-tone:3000
            - name: COMITY_INCIVILITY_URL
              value: http://comity-incivility:3000
            - name: COMITY_TOXICITY_URL
              value: http://comity-toxicity:3000
            - name: COMITY_BOTS_URL
              value: http://comity-bots:3000
