import { reachProblems } from "../../eks/presets.ts";
import { quote } from "../faults.ts";
import { controllersOf, type WantedController } from "../long-forms.ts";
import type { ClusterSpec } from "../schema/cluster.ts";
import { addressProblems } from "./charts.ts";
import { type Problems, unused } from "./problems.ts";

export function* controllerProblems(spec: ClusterSpec): Problems {
  for (const wanted of controllersOf(spec)) {
    const { settings, installation } = wanted;
    const path = [installation.key];
    if (settings.install === false)
      yield* unused(settings, path, ["flags"], "Helm installs the autoscaler. Use the chart's `extraArgs`.");
    if (installation.needsRole?.(settings) ?? true) yield* demandProblems(wanted);
    else yield* unused(settings, path, ["email", "server"], "with no `zones` there is no ClusterIssuer. Add them.");
    // A bare name is looked for in upstream's repository.
    const { chart } = settings;
    if (chart !== undefined && (settings.repository !== undefined || /[/.]/.test(chart)))
      yield* addressProblems(path, { ...settings, chart });
    else if (chart !== undefined && !/^\w[\w-]*$/.test(chart))
      yield {
        path: [...path, "chart"],
        message: `${quote(chart)} is not the name of a chart. Write a folder as ./NAME.`,
      };
    yield* doubleProblems(spec, wanted);
  }
}

function* demandProblems({ controller, installation, settings }: WantedController): Problems {
  const demand = controller.preset?.demand;
  if (demand && reachProblems(controller.name, settings).length > 0)
    yield { path: [installation.key], message: `It must be told what it may touch. ${demand.cure}` };
}

function* doubleProblems(
  spec: ClusterSpec,
  { controller, installation: { key }, account, settings }: WantedController,
): Problems {
  const addon = controller.addon?.name;
  if (addon && spec.addons?.[addon])
    yield { path: ["addons", addon], message: `\`${key}\` installs this too, from its chart. Keep one of the two.` };
  if (settings.install !== false && spec.charts?.[account])
    yield { path: ["charts", account], message: `\`${key}\` installs this too. Keep one of the two.` };
  if (settings.install !== false && spec.identities?.[account]?.serviceAccount === "role-only") {
    const message = `"role-only" would leave \`${key}\` with no ServiceAccount. Remove it.`;
    yield { path: ["identities", account, "serviceAccount"], message };
  }
}
