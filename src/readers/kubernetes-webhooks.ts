import { type Fact, unknown, type Webhook } from "../facts/index.ts";
import { at, type Json, recordOf, recordsOf, textMapOf, textOf } from "./json.ts";

/** The webhooks of a configuration, or the one of an APIService. `peers` gives the objects of a namespace. */
export function readWebhooks(object: Json, peers: (namespace: string) => readonly Json[]): Omit<Webhook, "id">[] {
  const hooks =
    object.kind === "APIService"
      ? [{ service: at(object, "spec", "service"), optional: false }]
      : recordsOf(object.webhooks).map((hook) => ({
          service: at(hook, "clientConfig", "service"),
          optional: hook.failurePolicy === "Ignore",
        }));
  const served = hooks.flatMap(({ service, optional }) => {
    const { namespace, name, port = "443" } = textMapOf(service);
    return namespace && name ? [{ podPort: podPortOf(name, Number(port), peers(namespace)), optional }] : [];
  });
  return [...new Map(served.map((hook) => [JSON.stringify(hook), hook])).values()];
}

function podPortOf(name: string, port: number, peers: readonly Json[]): Fact<number> {
  const service = peers.find((peer) => peer.kind === "Service" && at(peer, "metadata", "name") === name);
  const entry = recordsOf(at(service, "spec", "ports")).find((each) => Number(each.port) === port);
  if (!entry) return unknown(`The input does not show port ${port} of the Service ${name}.`);
  const target = textOf(entry.targetPort) || String(port);
  if (/^\d+$/.test(target)) return Number(target);

  const selector = Object.entries(textMapOf(at(service, "spec", "selector")));
  const named = peers
    .map((peer) => (peer.kind === "Pod" ? peer : recordOf(at(peer, "spec", "template"))))
    .filter((pod) => selector.every(([key, value]) => at(pod, "metadata", "labels", key) === value))
    .flatMap((pod) => recordsOf(at(pod, "spec", "containers")))
    .flatMap((container) => recordsOf(container.ports))
    .find((each) => each.name === target);
  return named ? Number(named.containerPort) : unknown(`The input does not show the pods behind the Service ${name}.`);
}
