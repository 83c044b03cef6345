import type { Expression, Step } from "../readers/terraform/source/expression.ts";
import { blocksOf, type Configuration } from "./configuration.ts";

/** Functions that only pick among their arguments. */
const PICKING = ["try", "coalesce", "one", "element", "concat", "coalescelist", "join", "sensitive", "nonsensitive"];
const MOST_STEPS = 500;

/** Whether a provider's host can only be the endpoint of an EKS cluster, which is then one of the sandbox's. */
export function isClusterHost(host: Expression, start: Configuration): boolean {
  let steps = 0;
  const leads = (expression: Expression | undefined, module: Configuration): boolean => {
    if (!expression || ++steps > MOST_STEPS) return false;
    const all = (items: readonly Expression[]): boolean => items.every((item) => leads(item, module));
    if (expression.kind === "literal") return !expression.value || typeof expression.value === "number";
    if (expression.kind === "choice") return all([expression.yes, expression.no]);
    if (expression.kind === "tuple") return all(expression.items);
    if (expression.kind === "call") return PICKING.includes(expression.name) && all(expression.items);
    if (expression.kind !== "steps") return false;
    if (expression.from.kind !== "name") return leads(expression.from, module);
    const path = [expression.from.name, ...namesIn(expression.steps)];
    if (/^(data\.)?aws_eks_cluster\..*\.endpoint$/.test(path.join("."))) return true;
    const origins = originsOf(path, module);
    return origins.length > 0 && origins.every(([origin, within]) => leads(origin, within));
  };
  return leads(host, start);
}

function namesIn(steps: readonly Step[]): string[] {
  return steps.flatMap((step) => {
    if (step.kind === "splat") return namesIn(step.steps);
    return step.key.kind === "literal" && typeof step.key.value === "string" ? [step.key.value] : [];
  });
}

/** The expressions that give a local, a module's output or a variable its value. */
function originsOf(
  [kind, name = "", ...rest]: readonly string[],
  module: Configuration,
): Array<readonly [Expression, Configuration]> {
  const within = (owner: Configuration | undefined, type: string, label: string | undefined, attribute: string) =>
    owner
      ? blocksOf(owner, type, label)
          .flatMap((block) => block.attribute(attribute) ?? [])
          .map((found) => [found, owner] as const)
      : [];
  if (kind === "module") return within(module.children.get(name), "output", rest.at(-1) ?? "", "value");
  if (kind === "local") return within(module, "locals", undefined, name);
  return kind === "var" ? within(module.caller?.module, "module", module.caller?.name, name) : [];
}
