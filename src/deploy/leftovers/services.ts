import { type Kube, KubeError, KubeUnreachable, type Live, refOf, subjectOf } from "../../clients/kube/index.ts";
import { type Watching, waitOut } from "../waiting.ts";

const PATIENCE = 3 * 60_000;
const GATEWAYS = { apiVersion: "gateway.networking.k8s.io/v1", kind: "Gateway" };

type Exposed = Pick<Live, "apiVersion" | "kind" | "metadata">;

/** The Services, Ingresses and Gateways that a load balancer may stand behind. Empty if the cluster cannot be asked. */
export async function findLoadBalancers(kube: Kube): Promise<string[]> {
  return subjectsOf(await exposed(kube).catch((error: unknown) => unlessShutOut(error, [])));
}

/**
 * Deletes them while their controllers still run, and waits for those to clean up. Returns the ones that went.
 * A cluster that is gone or stuck is no failure, since `removeLeftovers` finishes the work from the AWS side.
 */
export async function removeLoadBalancers(cluster: Kube, watching: Watching = {}): Promise<string[]> {
  const kube = cluster.until(watching.signal);
  try {
    const found = await exposed(kube);
    await Promise.all(
      found.map((live) => kube.delete(refOf(live)).catch((error: unknown) => unlessShutOut(error, false, watching))),
    );
    let left: Exposed[] = [];
    const look = async (): Promise<string | undefined> => {
      left = await exposed(kube);
      const closing = left.filter(({ metadata }) => metadata.deletionTimestamp);
      return closing.length > 0 ? `the load balancer of ${subjectsOf(closing).join(", ")}` : undefined;
    };
    await waitOut(look, { ...watching, patience: watching.patience ?? PATIENCE });
    return subjectsOf(found).filter((subject) => !subjectsOf(left).includes(subject));
  } catch (error) {
    return unlessShutOut(error, [], watching);
  }
}

async function exposed(kube: Kube): Promise<Exposed[]> {
  const [services, ingresses, gateways] = await Promise.all([
    kube.list({ kind: "Service" }),
    kube.list({ kind: "Ingress" }),
    kube.list(GATEWAYS),
  ]);
  return [...ingresses, ...gateways, ...services.filter(({ spec }) => spec?.type === "LoadBalancer")];
}

function subjectsOf(objects: readonly Exposed[]): string[] {
  return objects.map((live) => subjectOf(refOf(live)));
}

function unlessShutOut<T>(error: unknown, fallback: T, { onProgress }: Watching = {}): T {
  if (!(error instanceof KubeUnreachable || error instanceof KubeError)) throw error;
  onProgress?.("the cluster cannot remove its load balancers, so they will be removed through AWS");
  return fallback;
}
