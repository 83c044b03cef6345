import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import type { SubjectAccessReviewSpec } from "kubernetes-types/authorization/v1.d.ts";
import type { Pod } from "kubernetes-types/core/v1.d.ts";
import { formatCidr, parseCidr } from "../../values/cidr.ts";
import { connects, rangeHolds } from "../account/network.ts";
import { regionIn } from "../account/view.ts";
import { fargatePatch } from "../fargate/matching.ts";
import type { Cluster } from "../model/cluster.ts";
import { machinesOf, type World } from "../model/world.ts";
import { serveService } from "../pods/services.ts";
import { authenticate } from "./authenticator.ts";
import { authorize } from "./authorizer.ts";
import { relay } from "./front-door.ts";
import { withCredentials } from "./injection.ts";

interface Review {
  readonly apiVersion: string;
  readonly kind: string;
  readonly spec: SubjectAccessReviewSpec & { readonly token: string };
  readonly request: { readonly uid: string; readonly namespace: string; readonly object: Pod };
}

/** Answers what a cluster's API server asks of EKS and of its kubelets. */
export function serveWebhooks(world: World, cluster: Cluster): void {
  cluster.plane.hooks.on("request", (request, response) => {
    answer(world, cluster, request).then(
      (body) =>
        response.setHeader("content-type", request.method === "POST" ? "application/json" : "text/plain").end(body),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  cluster.plane.hooks.on("connect", (request, socket) => {
    socket.on("error", () => {});
    tunnel(world, cluster, request.url ?? "", socket).catch(() => socket.destroy());
  });
}

async function answer(world: World, cluster: Cluster, request: IncomingMessage): Promise<string> {
  const [, route, namespace, name] = (request.url ?? "").split(/[/?]/);
  if (route === "containerLogs") {
    const uid = cluster.plane.pods.get(name ?? "", namespace)?.metadata?.uid ?? "";
    return (cluster.podStates.get(uid)?.log ?? []).map((line) => `${line}\n`).join("");
  }
  if (!["authenticate", "authorize", "inject"].includes(route ?? ""))
    throw new Error("The sandbox's pods run no containers.");
  const review = (await json(request)) as Review;
  return JSON.stringify({
    apiVersion: review.apiVersion,
    kind: review.kind,
    ...(await verdictOn(world, cluster, review)),
  });
}

async function verdictOn(world: World, cluster: Cluster, { kind, spec, request }: Review): Promise<object> {
  if (kind === "SubjectAccessReview") return { status: { allowed: await authorize(world, cluster, spec) } };
  if (kind === "TokenReview") {
    const user = await authenticate(world, cluster, spec.token);
    return { status: { authenticated: user !== undefined, user } };
  }
  const { namespace, object: pod } = request;
  const value = await withCredentials(world, cluster, namespace, pod);
  const changes = [
    ...(value ? [{ op: "replace", path: "/spec", value }] : []),
    ...fargatePatch(cluster, namespace, pod),
  ];
  const patch = Buffer.from(JSON.stringify(changes)).toString("base64");
  return {
    response: { uid: request.uid, allowed: true, ...(changes.length > 0 && { patchType: "JSONPatch", patch }) },
  };
}

/** The API server reaches a kubelet only where the security groups let it. Any other address is a Service's. */
async function tunnel(world: World, cluster: Cluster, target: string, socket: Duplex): Promise<void> {
  const view = await world.moto.view();
  const network = regionIn(view, cluster.region);
  const host = parseCidr(target.replace(/^\[|\]?:\d+$/g, ""));
  const isTarget = (address = ""): boolean => host !== undefined && rangeHolds(formatCidr(host), address);
  const service = cluster.plane.services.all().find(({ spec }) => isTarget(spec?.clusterIP));
  if (service) return serveService({ world, view, network, cluster }, service, target, socket);
  const instance = machinesOf(world, cluster).find(
    (machine) => isTarget(machine.address) && target.endsWith(":10250"),
  )?.instance;
  if (instance && cluster.peers(network).some((from) => connects(network, from, instance, 10250, cluster.ipFamily))) {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    relay(socket, cluster.plane.ports.hooks);
  } else {
    socket.end(`HTTP/1.1 504 dial tcp ${target}: i/o timeout\r\n\r\n`);
  }
}
