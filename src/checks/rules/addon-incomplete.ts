import { namespaceOfAddon, needsOfAddon } from "../../eks/addon-needs.ts";
import type { AddonNeeds } from "../../eks/addon-traits.ts";
import { traitsOf } from "../../eks/addons.ts";
import { type Addon, isComplete, isKnown, itemsOf, known, type Unknown } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { bindingsOf } from "../derive/bindings.ts";
import { installGap, programsOf } from "../derive/components.ts";
import { instanceGap, instancesOf } from "../derive/compute.ts";
import {
  error,
  gapIn,
  lacking,
  passed,
  type Rule,
  type Subject,
  subjectOf,
  undecided,
  type Verdict,
  warning,
  worstOf,
} from "../rule.ts";

export const addonIncomplete: Rule = {
  id: "addon-incomplete",
  summary: "An add-on lacks the role, or the other add-on, that it needs",
  symptom: "The add-on is active and does nothing, or its creation fails.",
  cause:
    "EKS gives an add-on no rights and installs nothing that it builds on. external-dns, cert-manager, CloudWatch, Mountpoint and others call AWS, and adot needs cert-manager. It is a warning where the add-on has uses that need no role, or its pods may find other credentials.",
  fix: "Give the add-on's ServiceAccount a role, or install what it builds on.",
  delays: "its subject",
  judges: ["addons"],
  *check(context) {
    for (const addon of itemsOf(context.facts.addons)) {
      const subject = subjectOf(addon, "add-on", addon.name);
      const [{ prerequisite }, needs] = [traitsOf(addon.name), needsOfAddon(addon.name)];
      const verdicts = [
        ...(prerequisite ? [judgePrerequisite(context, addon, subject, prerequisite)] : []),
        ...(needs ? [judgeRole(context, addon, subject, needs)] : []),
      ];
      if (verdicts.length > 0) yield worstOf(subject, verdicts);
    }
  },
};

function judgePrerequisite(context: CheckContext, addon: Addon, subject: Subject, prerequisite: string): Verdict {
  const { addons, workloads } = context.facts;
  // A spec's own controllers are installed after every add-on.
  const earlier = itemsOf(workloads).filter(({ followsAddons }) => !followsAddons);
  const programs = [...itemsOf(addons).map(({ name }) => name), ...earlier.flatMap(programsOf)];
  if (programs.some((name) => name.includes(prerequisite))) return passed(subject);
  const gap = installGap(context);
  if (gap && addon.stage !== "planned") return undecided(subject, gap);
  return warning(
    subject,
    `It needs ${prerequisite}, which is not seen here.`,
    `Add the add-on ${prerequisite}, unless a chart has installed it.`,
  );
}

function judgeRole(context: CheckContext, addon: Addon, subject: Subject, needs: AddonNeeds): Verdict {
  if (!isKnown(addon.role)) return undecided(subject, lacking(addon.role, `the role of ${addon.name}`));
  if (hasRole(context, addon)) return passed(subject);
  const gap = bindingGap(context);
  if (gap && addon.stage !== "planned") return undecided(subject, gap);
  const fault = addon.role ? "EKS does nothing with the role that it is given" : "It has no role";
  const isCertain = needs.always && !gap && !mayFindCredentials(context, addon);
  return (isCertain ? error : warning)(subject, `${fault}, and it needs one to ${needs.to}.`, cureFor(addon, needs));
}

function hasRole(context: CheckContext, { name, role }: Addon): boolean {
  const { serviceAccount, takesNoRole } = traitsOf(name);
  if (known(role) && !takesNoRole) return true;
  return bindingsOf(context).some((binding) =>
    serviceAccount
      ? `${binding.namespace}/${binding.serviceAccount}` === serviceAccount
      : binding.namespace === namespaceOfAddon(name),
  );
}

function bindingGap({ facts: { serviceAccounts, podIdentities } }: CheckContext): Unknown | undefined {
  if (!isComplete(serviceAccounts)) return gapIn(serviceAccounts, "every ServiceAccount");
  return isComplete(podIdentities) ? undefined : gapIn(podIdentities, "every Pod Identity association");
}

/** From a node's role, or from variables or files that its configuration adds. */
function mayFindCredentials(context: CheckContext, { configuration }: Addon): boolean {
  const reachesNoNode = !instanceGap(context) && instancesOf(context).every(({ hopLimit }) => hopLimit === 1);
  return !reachesNoNode || !isKnown(configuration) || "env" in configuration || "extraVolumes" in configuration;
}

function cureFor({ name }: Addon, { preset, policies }: AddonNeeds): string {
  const account = traitsOf(name).serviceAccount ?? `its ServiceAccount in ${namespaceOfAddon(name)}`;
  const rights = preset ? `\`preset: ${preset}\` and \`zones\`` : policies ? inWords(policies) : "its rights";
  return `Give ${account} a role. In a spec, that is an entry in \`identities\` with ${rights}.`;
}
