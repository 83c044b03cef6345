import { describe, expect, test } from "vitest";
import { itemsOf } from "../../src/facts/index.ts";
import { readTerraform } from "../../src/readers/terraform/index.ts";
import { planOf, ref, reportOf } from "./terraform-plans.ts";

const CLUSTER = "aws_eks_cluster.main";
const ROLE = "arn:aws:iam::123456789012:role/nodes";
const cluster = (more = {}) => ({ [CLUSTER]: { name: "shop", version: "1.35", ...more } });
const group = (more = {}) => ({
  "aws_eks_node_group.web": { cluster_name: "shop", node_group_name: "web", node_role_arn: ROLE, ...more },
});
const release = (name: string, more = {}) => ({
  [`helm_release.${name.replaceAll("-", "_")}`]: { name, chart: name, namespace: "kube-system", ...more },
});
const factsOf = (plan: any): any => readTerraform(plan, "plan.json")[0];
const read = (resources: Record<string, object>) => factsOf(planOf({ resources }));
const blockOf = (plan: any, address: string) =>
  plan.configuration.root_module.resources.find((each: any) => each.address === address);
const changeOf = (plan: any, address: string) =>
  plan.resource_changes.find((each: any) => each.address === address).change;

test.each([
  ["no block", {}, true],
  ["a block without the flag", { access_config: [{ authentication_mode: "API" }] }, false],
  ["the flag", { access_config: [{ bootstrap_cluster_creator_admin_permissions: true }] }, true],
])("the creator's access with %s", (_, more, creatorIsAdmin) => {
  expect(read(cluster(more)).cluster.creatorIsAdmin).toBe(creatorIsAdmin);
});

test.each([
  [{ ami_type: "AL2023_x86_64_STANDARD" }, 1],
  [{}, 1],
  [{ version: "1.29" }, undefined],
  [{ ami_type: "AL2_x86_64" }, 2],
])("the hop limit of a managed group with no template and %o", (more, hopLimit) => {
  expect(read({ ...cluster(), ...group(more) }).nodeGroups.items[0].hopLimit).toBe(hopLimit);
});

test.each([
  ["istiod", {}, [15017]],
  ["ingress-nginx", {}, [8443]],
  ["ingress-nginx", { values: ["controller: { admissionWebhooks: { port: 9443 } }"] }, [9443]],
  ["ingress-nginx", { set: [{ name: "controller.admissionWebhooks.enabled", value: "false" }] }, []],
  ["keda", { values: ["metricsServer: { enabled: false }"] }, []],
  ["vault", { values: ["global: { enabled: false }"] }, []],
  ["vault", { values: ["global: { enabled: false }\ninjector: { enabled: true }"] }, [8080]],
  ["redis", {}, []],
])("the webhook of %s with %j", (chart, more, ports) => {
  expect(read({ ...cluster(), ...release(chart, more) }).webhooks.items.map(({ podPort }) => podPort)).toEqual(ports);
});

test.each([
  ["cluster_id", {}, true],
  ["name", {}, false],
  ["cluster_id", { outpost_config: [{ control_plane_instance_type: "m5.large" }] }, false],
])("a cluster's %s as its name, with %j", (attribute, more, isFault) => {
  const plan = planOf({
    resources: { ...cluster(more), "data.aws_eks_cluster_auth.main": { name: ref(`${CLUSTER}.${attribute}`) } },
  });
  expect(reportOf(plan).findings.some(({ rule }) => rule === "k8s-provider-wiring")).toBe(isFault);
});

describe("the order of a chart", () => {
  const APP = "helm_release.app";
  const waitsOf = (edit: (plan: any) => unknown) => {
    const plan: any = planOf({ resources: { ...cluster(), ...group(), ...release("app"), "time_sleep.a_while": {} } });
    blockOf(plan, APP).provider_config_key = "helm";
    edit(plan);
    const { items, complete } = factsOf(plan).steps.items.find(({ id }) => id === APP).waitsFor;
    return [items, complete === true];
  };
  const host = (reference: string) => (plan: any) => {
    plan.configuration.provider_config = { helm: { expressions: { host: { references: [reference] } } } };
  };

  test.each<[string, (plan: any) => unknown, string[], boolean]>([
    ["nothing", () => {}, [], true],
    [
      "depends_on",
      (plan) => Object.assign(blockOf(plan, APP), { depends_on: ["time_sleep.a_while"] }),
      ["time_sleep.a_while"],
      true,
    ],
    ["its provider", host(`${CLUSTER}.endpoint`), [CLUSTER], true],
    ["a local in its provider", host("local.host"), [], false],
  ])("follows from %s", (_, edit, items, isComplete) => {
    expect(waitsOf(edit)).toEqual([items, isComplete]);
  });
});

test.each([
  ["aws_eks_node_group.web", ["delete"], { kind: "node group", name: "web", principal: ROLE, action: "delete" }],
  ["kubernetes_config_map_v1.auth", ["delete", "create"], { kind: "aws-auth", action: "replace" }],
])("%s, with %s, is a removal", (address, actions, removal) => {
  const map = { "kubernetes_config_map_v1.auth": { metadata: [{ name: "aws-auth", namespace: "kube-system" }] } };
  const plan = planOf({ resources: { ...cluster(), ...group(), ...map } });
  const change = changeOf(plan, address);
  Object.assign(change, { actions, before: change.after, after: actions.includes("create") ? change.after : null });
  expect(itemsOf(factsOf(plan).removals)).toMatchObject([removal]);
});

test("a VPC has the DHCP options that are associated with it", () => {
  const { vpcs } = read({
    ...cluster(),
    "aws_vpc.main": {},
    "aws_vpc_dhcp_options.corp": { domain_name: "corp.example", domain_name_servers: ["10.9.0.53"] },
    "aws_vpc_dhcp_options_association.corp": {
      vpc_id: ref("aws_vpc.main.id"),
      dhcp_options_id: ref("aws_vpc_dhcp_options.corp.id"),
    },
  });
  expect(vpcs.items[0].dhcp).toMatchObject({ domainName: "corp.example", servers: ["10.9.0.53"] });
});

test.each([
  [{ "alb.ingress.kubernetes.io/scheme": "internet-facing" }, "internet-facing"],
  [{ "alb.ingress.kubernetes.io/scheme": "internet-facing", "alb.ingress.kubernetes.io/subnets": "a,b" }, undefined],
])("an Ingress with %j looks for subnets that are %s", (annotations, scheme) => {
  const ingress = { metadata: [{ name: "web", annotations }], spec: [{ ingress_class_name: "alb" }] };
  expect(read({ ...cluster(), "kubernetes_ingress_v1.web": ingress }).balancers.items[0].scheme).toBe(scheme);
});

test.each([
  [{ disk_size: 50, ami_type: "CUSTOM" }, { image_id: "ami-1" }, { own: ["disk size"], template: ["image"] }],
  [
    { instance_types: ["m5.large"], version: ref("var.later") },
    { iam_instance_profile: [{ name: "nodes" }] },
    { own: ["instance types"], template: ["instance profile"] },
  ],
])("the request of a group with %j", (own, template, request) => {
  const launch_template = [{ id: ref("aws_launch_template.web.id") }];
  const facts = read({ ...cluster(), ...group({ ...own, launch_template }), "aws_launch_template.web": template });
  expect(facts.nodeGroups.items[0].request).toEqual(request);
});
