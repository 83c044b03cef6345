import { expect, test } from "vitest";
import { planOf, ref, reportOf } from "../readers/terraform-plans.ts";

function severityOf(rule: string, plan: object) {
  return reportOf(plan).findings.find((finding) => finding.rule === rule)?.severity;
}

const cluster = (authentication_mode: string, bootstrap_cluster_creator_admin_permissions: boolean) => ({
  name: "shop",
  endpoint: ref(),
  access_config: [{ authentication_mode, bootstrap_cluster_creator_admin_permissions }],
});

test.each([
  ["nothing", {}, "warning"],
  ["a ServiceAccount", { "kubernetes_service_account.app": { metadata: [{ name: "app" }] } }, "error"],
])("a root with no administrator that writes %s to Kubernetes", (_, more, severity) => {
  const plan = planOf({ resources: { "aws_eks_cluster.main": cluster("API", false), ...more } });
  expect(severityOf("no-admin-access", plan)).toBe(severity);
});

test.each([
  ["during the apply", "warning"],
  ["for the plan", "error"],
])("a token that is read %s", (when, severity) => {
  const auth = "data.aws_eks_cluster_auth.main";
  const resources = {
    "aws_eks_cluster.main": cluster("API", true),
    [auth]: { name: "shop" },
    "kubernetes_namespace.app": {},
  };
  const plan: any = planOf({ resources });
  plan.configuration.provider_config = { kubernetes: { expressions: { token: { references: [`${auth}.token`] } } } };
  for (const block of plan.configuration.root_module.resources)
    block.provider_config_key = block.address.startsWith("kub") ? "kubernetes" : "aws";
  if (when === "for the plan") {
    const [read] = plan.resource_changes.splice(1, 1);
    plan.prior_state = { values: { root_module: { resources: [{ ...read, values: read.change.after }] } } };
  }
  expect(severityOf("k8s-provider-wiring", plan)).toBe(severity);
});
