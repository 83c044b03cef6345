apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: letsencrypt
spec:
  acme:
    server: https://acme-v02.api.letsencrypt.org/directory
    email: ops@example.com
    privateKeySecretRef: { name: letsencrypt-account }
    solvers:
      - selector:
          dnsZones: ["{{ .Values.zone }}"]
        dns01:
          route53: { region: "{{ .Values.region }}" }
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: aws-secrets-manager
spec:
  provider:
    aws: { service: SecretsManager, region: "{{ .Values.region }}" }
