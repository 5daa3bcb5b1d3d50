apiVersion: v1
kind: Service
metadata:
  name: shardc
spec:
  # Headless: the name gives every ready pod, and clients balance their calls. Behind one virtual
  # address, all calls of a client would go to one pod.
  clusterIP: None
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: grpc
    - name: metrics
      port: 9090
      targetPort: metrics
