import { ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import { DRIVERS } from "./addon-choice.ts";
import type { Design } from "./design.ts";

/** What is left for the user to know or to do once a design is applied. The texts may hold placeholders. */
export function notesOn(design: Design): string[] {
  return [
    ...putOffNotes(design),
    ...roleOnlyNotes(design),
    ...design.controllers.flatMap(({ handOver }) => handOver ?? []),
  ];
}

function putOffNotes({ putOff }: Design): string[] {
  if (putOff.length === 0) return [];
  const names = putOff.map((name) =>
    Object.values<string>(DRIVERS).includes(name) ? `${name} with its classes` : name,
  );
  return [`Put off until a node can run them: ${names.join(", ")}. Add a node group with no taint, then apply again.`];
}

/** The checks tell whether a chart or a manifest of the spec's own gives its ServiceAccount the role. */
function roleOnlyNotes({ identities, installs }: Design): string[] {
  const installed = JSON.stringify(installs);
  return identities
    .filter(({ madeBy, via, role }) => madeBy === "user" && via === "irsa" && !installed.includes(role.arn))
    .map(
      ({ namespace, name, role }) =>
        `Give the ServiceAccount ${namespace}/${name} this annotation:\n  ${ROLE_ANNOTATION}: ${role.arn}`,
    );
}
