# Needs the Secrets truegreen-app and truegreen-database, and an Ingress: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - web.yaml
  - worker.yaml
  - service.yaml
  - disruption-budgets.yaml
images:
  - name: truegreen
    newName: registry.example.com/truegreen
    newTag: 0.1.0
configMapGenerator:
  - name: truegreen
    literals:
      - TRUEGREEN_PUBLIC_URL=https://truegreen.example.com
      # The network of your ingress controller's pods.
      - TRUEGREEN_TRUSTED_PROXIES=10.0.0.0/8
      - TRUEGREEN_PRIVATE_KEY_FILE=/secrets/private-key
      - TRUEGREEN_WEBHOOK_SECRET_FILE=/secrets/webhook-secret
      - TRUEGREEN_SECOND_WEBHOOK_SECRET_FILE=/secrets/second-webhook-secret
      - TRUEGREEN_CLIENT_SECRET_FILE=/secrets/client-secret
