apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: truegreen-web
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: truegreen, app.kubernetes.io/component: web}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: truegreen-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: truegreen, app.kubernetes.io/component: worker}
