const CONTAINERS = [{ name: "app", image: "public.ecr.aws/docker/library/busybox:1" }];

export function pod(name: string, spec = {}, namespace = "default") {
  return { apiVersion: "v1", kind: "Pod", metadata: { name, namespace }, spec: { containers: CONTAINERS, ...spec } };
}

export function claim(name: string, storageClassName?: string) {
  const spec = { storageClassName, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name }, spec };
}

export function podWithClaim(name: string) {
  return pod(name, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }] });
}

export function deployment(name: string, spec = {}, replicas = 1) {
  const template = { metadata: { labels: { app: name } }, spec: { containers: CONTAINERS, ...spec } };
  const selector = { matchLabels: { app: name } };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec: { replicas, selector, template } };
}
