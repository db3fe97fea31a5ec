apiVersion: v1
kind: Service
metadata:
  name: truegreen
spec:
  selector: {app.kubernetes.io/name: truegreen, app.kubernetes.io/component: web}
  ports:
    - {name: http, port: 80, targetPort: http}
