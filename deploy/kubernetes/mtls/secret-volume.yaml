apiVersion: apps/v1
kind: Deployment
metadata:
  name: shardc
spec:
  template:
    spec:
      securityContext:
        fsGroup: 65532
      containers:
        - name: shardc
          # The whole folder: files that are mounted by subPath do not follow a renewed secret.
          volumeMounts:
            - name: tls
              mountPath: /etc/shardc/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: shardc-tls
            defaultMode: 288 # 0440
