apiVersion: apps/v1
kind: Deployment
metadata:
  name: shardc
spec:
  # The autoscaler sets `replicas`. A value here would undo its work at every apply.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than the drain's notice and grace together.
      terminationGracePeriodSeconds: 45
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: shardc
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: shardc
          image: localhost/shardc
          args:
            - --listen=0.0.0.0:50051
            # Probes carry no certificate, so they have a port of their own.
            - --health-listen=0.0.0.0:50052
            - --metrics-listen=0.0.0.0:9090
            # Two requests at a time and the queue stay within the memory limit below.
            - --workers=2
            - --max-memory-bytes=1342177280
            - --max-queue-bytes=536870912
            - --drain-notice=10
            - --drain-grace=30
          ports:
            - name: grpc
              containerPort: 50051
            - name: health
              containerPort: 50052
            - name: metrics
              containerPort: 9090
          readinessProbe:
            grpc:
              port: 50052
            periodSeconds: 3
            timeoutSeconds: 2
            failureThreshold: 2
          # Unlike readiness, it holds through a drain.
          livenessProbe:
            grpc:
              port: 50052
              service: liveness
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              cpu: "2"
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
