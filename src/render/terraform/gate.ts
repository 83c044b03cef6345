import type { Design } from "../../design/design.ts";
import { isSecret, later } from "../../design/later.ts";
import { GATE_FORMAT, type GateOrder } from "../../values/gate-order.ts";
import { referencesIn } from "../../values/placeholder.ts";
import * as at from "../addresses.ts";
import { type Block, block, call, code, commented, data, declare, labelled, ref } from "../hcl/tree.ts";
import { addonsBeforeNodes } from "./addons.ts";
import { apiRules } from "./control-plane.ts";

export function gateBlocks(design: Design): Block[] {
  if (!design.gate) return [];
  const order: GateOrder = {
    format: GATE_FORMAT,
    region: design.region,
    cluster: { name: design.name, endpoint: later("cluster_endpoint"), certificateAuthority: later("cluster_ca") },
    wanted: design.gate,
  };
  const json = call("jsonencode", data(order));
  const grants = design.access.entries.some(({ policies }) => policies.length > 0) ? [ref(at.PRINCIPAL_POLICIES)] : [];
  return [
    // The engine hides the output of a command that is given anything sensitive. It never prints the variables.
    block("locals", { gate_order: referencesIn(order).some(isSecret) ? call("nonsensitive", json) : json }),
    commented(
      "Nodes cannot become Ready until these things are in Kubernetes, so they wait for Hawser to put them there.",
      declare(
        at.GATE,
        {
          count: code`${ref("var.gate")} ? 1 : 0`,
          triggers_replace: code`sha256(local.gate_order)`,
          depends_on: [...addonsBeforeNodes(design), ...apiRules(design), ...grants],
        },
        labelled("provisioner", "local-exec", {
          interpreter: ref("var.hawser_command"),
          command: "gate",
          environment: { HAWSER_GATE_ORDER: code`local.gate_order` },
        }),
      ),
    ),
  ];
}
