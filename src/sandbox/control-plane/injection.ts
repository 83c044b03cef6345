import type { Container, Pod, PodSpec, ServiceAccount } from "kubernetes-types/core/v1.d.ts";
import { POD_IDENTITY_AUDIENCE } from "../account/federation.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { tolerate } from "./kube-client.ts";

interface Injection {
  readonly volume: string;
  readonly folder: string;
  readonly file: string;
  readonly audience: string;
  readonly fileVariable: string;
  readonly variables: Readonly<Record<string, string>>;
}

const POD_IDENTITY: Injection = {
  volume: "eks-pod-identity-token",
  folder: "/var/run/secrets/pods.eks.amazonaws.com/serviceaccount",
  file: "eks-pod-identity-token",
  audience: POD_IDENTITY_AUDIENCE,
  fileVariable: "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
  variables: { AWS_CONTAINER_CREDENTIALS_FULL_URI: "http://169.254.170.23/v1/credentials" },
};

async function injectionFor(
  { habits }: World,
  cluster: Cluster,
  namespace: string,
  name: string,
): Promise<Injection | undefined> {
  const isKnown = !habits.isUnderWay("podIdentity", `${cluster.name} ${namespace} ${name}`);
  if (isKnown && cluster.associationFor(namespace, name)) return POD_IDENTITY;
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}`;
  const annotations = (await cluster.plane.admin.request<ServiceAccount>("GET", path).catch(tolerate(404)))?.metadata
    ?.annotations;
  const role = annotations?.["eks.amazonaws.com/role-arn"];
  if (!role) return undefined;
  return {
    volume: "aws-iam-token",
    folder: "/var/run/secrets/eks.amazonaws.com/serviceaccount",
    file: "token",
    audience: annotations["eks.amazonaws.com/audience"] ?? "sts.amazonaws.com",
    fileVariable: "AWS_WEB_IDENTITY_TOKEN_FILE",
    variables: { AWS_ROLE_ARN: role },
  };
}

/** The spec that EKS's webhook gives a new pod, if it changes it. */
export async function withCredentials(
  world: World,
  cluster: Cluster,
  namespace: string,
  { metadata, spec }: Pod,
): Promise<PodSpec | undefined> {
  const injection = await injectionFor(world, cluster, namespace, spec?.serviceAccountName ?? "default");
  if (!spec || !injection) return undefined;
  const { volume, folder, file, audience } = injection;
  const skipped = metadata?.annotations?.["eks.amazonaws.com/skip-containers"]?.split(",") ?? [];
  const variables = Object.entries({
    AWS_STS_REGIONAL_ENDPOINTS: "regional",
    AWS_DEFAULT_REGION: cluster.region,
    AWS_REGION: cluster.region,
    ...injection.variables,
    [injection.fileVariable]: `${folder}/${file}`,
  }).map(([name, value]) => ({ name, value }));
  const inject = (container: Container): Container =>
    skipped.includes(container.name)
      ? container
      : {
          ...container,
          env: withMissing(container.env, variables),
          volumeMounts: withMissing(container.volumeMounts, [{ name: volume, mountPath: folder, readOnly: true }]),
        };
  const sources = [{ serviceAccountToken: { audience, expirationSeconds: 86400, path: file } }];
  return {
    ...spec,
    containers: spec.containers.map(inject),
    initContainers: spec.initContainers?.map(inject),
    volumes: withMissing(spec.volumes, [{ name: volume, projected: { sources } }]),
  };
}

function withMissing<T extends { name: string }>(own: readonly T[] = [], added: readonly T[]): T[] {
  return [...own, ...added.filter(({ name }) => !own.some((entry) => entry.name === name))];
}
