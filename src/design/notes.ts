import { autoscalerHelmValues } from "../eks/autoscaler.ts";
import { toYaml } from "../eks/yaml.ts";
import { ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import { DRIVERS } from "./addon-choice.ts";
import type { Design } from "./design.ts";

/** What is left for the user to know or to do once a design is applied. The texts may hold placeholders. */
export function notesOn(design: Design): string[] {
  return [...putOffNotes(design), ...roleOnlyNotes(design), ...helmNotes(design)];
}

function putOffNotes({ putOff }: Design): string[] {
  if (putOff.length === 0) return [];
  const names = putOff.map((name) =>
    Object.values<string>(DRIVERS).includes(name) ? `${name} with its classes` : name,
  );
  return [`Put off until a node can run them: ${names.join(", ")}. Add a node group with no taint, then apply again.`];
}

function roleOnlyNotes({ identities }: Design): string[] {
  return identities
    .filter(({ madeBy, via }) => madeBy === "user" && via === "irsa")
    .map(
      ({ namespace, name, role }) =>
        `Give the ServiceAccount ${namespace}/${name} this annotation:\n  ${ROLE_ANNOTATION}: ${role.arn}`,
    );
}

function helmNotes({ autoscaler }: Design): string[] {
  if (!autoscaler || autoscaler.install) return [];
  const values = toYaml(autoscalerHelmValues(autoscaler)).trimEnd().replace(/^/gm, "  ");
  return [
    `Install the upstream cluster-autoscaler chart in ${autoscaler.namespace} with these Helm values:\n${values}`,
  ];
}
