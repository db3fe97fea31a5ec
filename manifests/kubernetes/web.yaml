apiVersion: apps/v1
kind: Deployment
metadata:
  name: truegreen-web
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: truegreen, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: {app.kubernetes.io/name: truegreen, app.kubernetes.io/component: web}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add TRUEGREEN_ variables
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: truegreen, app.kubernetes.io/component: web}
      containers:
        - name: truegreen
          image: truegreen
          args: [serve, --role, web, --host, 0.0.0.0, --port, "8000"]
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: truegreen}
          env:
            - name: TRUEGREEN_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: truegreen-database, key: url}
            - name: TRUEGREEN_APP_ID
              valueFrom:
                secretKeyRef: {name: truegreen-app, key: app-id}
            - name: TRUEGREEN_CLIENT_ID
              valueFrom:
                secretKeyRef: {name: truegreen-app, key: client-id}
            - name: TRUEGREEN_SHUTDOWN_DELAY_SECONDS
              value: "10"
          # The port opens after the migrations.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # With no subPath, a changed Secret reaches running pods.
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: truegreen-app, defaultMode: 288} # 0440
        - name: tmp
          emptyDir: {}
