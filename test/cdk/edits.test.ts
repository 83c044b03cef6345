// Later deployments. Each edit is judged by the CDK's own diff, which has CloudFormation's published replacement rules.
import { fullDiff } from "@aws-cdk/cloudformation-diff";
import { Aws, Stack, Tags } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import * as iam from "aws-cdk-lib/aws-iam";
import { describe, expect, it } from "vitest";
import * as today from "../../src/cdk/index.ts";
import { folderWith } from "../support/cli.ts";
import { firstConstructs } from "../support/first-release.ts";
import { ENV, layerIn, newApp, types } from "./scenario.ts";

const AMI = "ami-0123456789abcdef0";
const WITHOUT_VALIDATOR = { "@aws-cdk/core:validateAgainstDefaultRules": false };

/** A cluster, two stacks of nodes that share a role, and a stack of workloads. `edit` holds what differs. */
function templatesOf(edit: any = {}, hawser: any = today) {
  const app = newApp(WITHOUT_VALIDATOR);
  const stack = (id: string) => new Stack(app, id, { env: ENV });
  const id = (name: string) => (edit.rename === name ? `${name}Renamed` : name);
  const control = stack("Control");
  const admins = [iam.Role.fromRoleArn(control, id("Admin"), `arn:${Aws.PARTITION}:iam::${ENV.account}:role/admin`)];
  const settings = { clusterName: "demo", version: "1.35", admins, logs: {}, addons: { "aws-ebs-csi-driver": {} } };
  const cluster = new hawser.Cluster(control, "Cluster", { ...settings, ...edit.cluster });
  for (const name of ["Blue", "Green"].filter((one) => one !== edit.drop)) {
    const nodes = stack(name);
    const role = iam.Role.fromRoleArn(nodes, "Role", `arn:aws:iam::${ENV.account}:role/nodes`);
    new hawser.Nodes(nodes, id(name), { cluster, role, ...(name === "Blue" && edit.own) });
    if (name === "Green") new hawser.Nodes(nodes, "Managed", { cluster, type: "managed", ...edit.managed });
  }
  const shop = stack("Shop");
  new hawser.ServiceAccount(shop, id("Checkout"), { cluster, name: "checkout", via: "pod-identity" });
  new hawser.EfsStorage(shop, "Files", { cluster, className: "efs" });
  new hawser.Autoscaler(shop, "Autoscaler", { cluster });
  if (edit.platform) {
    const kubectlLayer = layerIn(shop);
    new hawser.Karpenter(shop, id("Karpenter"), { cluster, kubectlLayer });
    new hawser.CertManager(shop, id("Certificates"), { cluster, zones: ["example.com"], via: "pod-identity" });
  }
  for (const [key, value] of Object.entries<string>(edit.tags ?? {})) Tags.of(app).add(key, value);
  return templatesIn(app);
}

const templatesIn = (app): Record<string, any> =>
  Object.fromEntries(app.synth().stacks.map(({ stackName, template }) => [stackName, template]));

const IMPACTS = { WILL_CREATE: "create", WILL_DESTROY: "delete", WILL_ORPHAN: "retain" };

function changesBetween(before: Record<string, any>, after: Record<string, any>) {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((stack) =>
    Object.entries(fullDiff(before[stack] ?? {}, after[stack] ?? {}).resources.changes).flatMap(([id, change]) => {
      const type = (change.newResourceType ?? change.oldResourceType)!.replace(/.*::/, "");
      const properties = Object.keys(change.propertyUpdates).sort();
      // The rules say nothing of a custom resource, which its function updates.
      const inPlace = properties.length > 0 ? "update" : "none";
      const impact = IMPACTS[change.changeImpact] ?? (/REPLACE/.test(change.changeImpact) ? "replace" : inPlace);
      const what = `${stack} ${impact} ${type}`;
      return impact === "none"
        ? []
        : { stack, id, type, impact, properties, change, line: impact === "update" ? `${what} ${properties}` : what };
    }),
  );
}

const linesOf = (changes, kinds: RegExp = /./) =>
  changes
    .filter(({ type }) => kinds.test(type))
    .map(({ line }) => line)
    .sort();
const NODES = /^(LaunchTemplate|AutoScalingGroup|Nodegroup)$/;
const ofType = (template, type: string) =>
  Object.entries<any>(template.Resources).filter(([, { Type }]) => Type.endsWith(`::${type}`));

const base = templatesOf();
const edited = (edit) => changesBetween(base, templatesOf(edit));

it("a new version moves the cluster, each add-on and each group, in place", () => {
  expect(linesOf(edited({ cluster: { version: "1.36" } }))).toEqual([
    ...Array(2).fill("Blue update HawserAddonVersion Kubernetes"),
    "Blue update LaunchTemplate LaunchTemplateData",
    "Control update Cluster Version",
    ...Array(3).fill("Control update HawserAddonVersion Kubernetes"),
    "Green update LaunchTemplate LaunchTemplateData",
    "Green update Nodegroup Version",
    "Shop update HawserAddonVersion Kubernetes",
    "Shop update HawserObjects State",
  ]);
  const addons = Object.values(base).flatMap((template) => ofType(template, "Addon"));
  expect(
    addons.map(([, { Properties }]) => [Properties.AddonName, Properties.AddonVersion["Fn::GetAtt"][1]]).sort(),
  ).toEqual(
    ["aws-ebs-csi-driver", "aws-efs-csi-driver", "coredns", "eks-pod-identity-agent", "kube-proxy", "vpc-cni"].map(
      (name) => [name, "Version"],
    ),
  );
});

it("a new image rolls one group, which awaits each node's signal and drains the old", () => {
  expect(linesOf(edited({ own: { ami: AMI } }))).toEqual(["Blue update LaunchTemplate LaunchTemplateData"]);
  const [[id, group]] = ofType(base.Blue, "AutoScalingGroup") as [any];
  expect(group).toMatchObject({
    CreationPolicy: { ResourceSignal: { Count: 2 } },
    UpdatePolicy: { AutoScalingRollingUpdate: { WaitOnResourceSignals: true, MinInstancesInService: 2 } },
  });
  const hooks = group.Properties.LifecycleHookSpecificationList;
  expect(hooks.map(({ LifecycleTransition }) => LifecycleTransition.split("_").at(-1))).toEqual([
    "LAUNCHING",
    "TERMINATING",
  ]);
  expect(JSON.stringify(hooks[0].NotificationMetadata)).toContain(id);
});

it("a group of one node starts the new one first, in room that the autoscaler cannot use", () => {
  const [[, group]] = ofType(templatesOf({ own: { minNodes: 1 } }).Blue, "AutoScalingGroup") as [any];
  expect([group.Properties.MaxSize, group.UpdatePolicy.AutoScalingRollingUpdate.MinInstancesInService]).toEqual([
    "2",
    1,
  ]);
  expect(JSON.stringify(group.Properties.Tags)).not.toContain("cluster-autoscaler/enabled");
});

it("a tag rolls no self-managed node, and changes a managed group only through its template", () => {
  const changes = edited({ tags: { team: "shop" } });
  expect(linesOf(changes, NODES)).toEqual([
    "Blue update AutoScalingGroup Tags",
    "Green update AutoScalingGroup Tags",
    "Green update LaunchTemplate LaunchTemplateData,TagSpecifications",
  ]);
  expect(changes.find(({ type }) => type === "LaunchTemplate")!.id).toMatch(/^Managed/);
  expect(changes.filter(({ impact }) => impact !== "update")).toEqual([]);
});

it("new bounds leave each group at the size that it has", () => {
  const bounds = { minNodes: 3, maxNodes: 20 };
  const changes = edited({ own: bounds, managed: bounds });
  expect(linesOf(changes)).toEqual([
    "Blue update AutoScalingGroup MaxSize,MinSize",
    "Green update HawserGroupSize Max,Min",
    "Green update Nodegroup ScalingConfig",
  ]);
  const [own, managed] = ["AutoScalingGroup", "Nodegroup"].map(
    (type) => changes.find((one) => one.type === type)!.change.newProperties,
  );
  expect(own).not.toHaveProperty("DesiredCapacity");
  expect(managed!.ScalingConfig.DesiredSize).toEqual({
    "Fn::GetAtt": [expect.stringContaining("GroupSize"), "Desired"],
  });
});

it("a managed group's successor asks anew for the size", () => {
  expect(linesOf(edited({ managed: { instanceTypes: types("m7i.large") } }))).toEqual([
    "Green replace Nodegroup",
    "Green update HawserGroupSize Shape",
  ]);
});

describe("a rename", () => {
  it("of an administrator hands the entry on", () => {
    expect(linesOf(edited({ rename: "Admin" }))).toEqual([
      "Control create AccessEntry",
      "Control retain AccessEntry",
      "Control update HawserKeeper LogicalId",
    ]);
  });

  it("of a ServiceAccount hands the association on", () => {
    expect(linesOf(edited({ rename: "Checkout" }), /Association|Keeper/)).toEqual([
      "Shop create PodIdentityAssociation",
      "Shop retain PodIdentityAssociation",
      "Shop update HawserKeeper LogicalId,RoleArn",
    ]);
  });

  it("of nodes makes new ones, and leaves their entry and the add-ons", () => {
    const changes = edited({ rename: "Blue" });
    expect(linesOf(changes, /ScalingGroup/)).toEqual(["Blue create AutoScalingGroup", "Blue delete AutoScalingGroup"]);
    expect(linesOf(changes, /Addon|Entry|Keeper/)).toEqual([]);
  });

  const platform = templatesOf({ platform: true });
  it.each(["Karpenter", "Certificates"])("of the controller %s changes nothing", (rename) => {
    expect(linesOf(changesBetween(platform, templatesOf({ platform: true, rename })))).toEqual([]);
  });
});

it("a dropped stack leaves the add-ons and a shared entry, which the next stack takes over", () => {
  const changes = edited({ drop: "Blue" });
  const isClusters = ({ type, id }) => type === "Addon" || (type === "AccessEntry" && id.includes("NodeRole"));
  expect(linesOf(changes.filter(isClusters))).toEqual([
    "Blue retain AccessEntry",
    "Blue retain Addon",
    "Blue retain Addon",
    "Green create AccessEntry",
    "Green create Addon",
    "Green create Addon",
  ]);
  // Only the stack that asked for an add-on has its keeper, which alone uninstalls it.
  const keepers = changes
    .filter(({ type }) => type === "HawserKeeper")
    .map(({ change }) => change.oldProperties ?? change.newProperties);
  expect(keepers.map((keeper) => keeper!.Kind)).toEqual(["entry", "entry"]);
  const holders = (impact: string) =>
    changes
      .filter((one) => one.type === "Addon" && one.impact === impact)
      .map(({ change }) => (change.oldProperties ?? change.newProperties)!.Tags);
  expect(holders("create")).toEqual(holders("retain"));
  expect(changes.filter(({ stack }) => stack === "Control")).toEqual([]);
});

it.each([
  [
    { deletionProtection: true, support: "standard", zonalShift: true, tier: "tier-xl" },
    "ControlPlaneScalingConfig,DeletionProtection,UpgradePolicy,ZonalShiftConfig",
  ],
  [{ autoMode: true, bootstrapAddons: true }, "ComputeConfig,KubernetesNetworkConfig,StorageConfig"],
])("%j changes the cluster in place", (cluster, properties) => {
  const [{ change, properties: changed }] = edited({ cluster }).filter(({ type }) => type === "Cluster") as [any];
  // The diff judges a property whole. Of the network's settings, the published rules fix only these two.
  const fixed = ({ BootstrapSelfManagedAddons, KubernetesNetworkConfig: { IpFamily, ServiceIpv4Cidr } }) => [
    BootstrapSelfManagedAddons,
    IpFamily,
    ServiceIpv4Cidr,
  ];
  expect([changed.join(), fixed(change.newProperties)]).toEqual([properties, fixed(change.oldProperties)]);
});

describe("the upgrade from the first release", async () => {
  const first = await firstConstructs(folderWith());
  const upstream = (hawser) => {
    const app = newApp(WITHOUT_VALIDATOR);
    const [control, data] = ["Control", "Data"].map((id) => new Stack(app, id, { env: ENV })) as [Stack, Stack];
    const cluster = new eks.Cluster(control, "Cluster", { version: eks.KubernetesVersion.V1_35 });
    new hawser.Nodes(data, "Workers", { cluster, imageFamily: "bottlerocket", minNodes: 1 });
    new hawser.EbsStorage(data, "Disks", { cluster, className: "gp3" });
    return templatesIn(app);
  };
  const proxied = { accessMode: "aws-auth", endpoint: "private", proxy: { url: "http://proxy.example:3128" } };
  const mixed = {
    instanceTypes: types("m5.large", "m6i.large"),
    spot: true,
    vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC },
  };

  it.each<[string, (hawser) => Record<string, any>, string[]]>([
    ["four stacks", (hawser) => templatesOf({}, hawser), []],
    ["aws-auth behind a proxy", (hawser) => templatesOf({ cluster: proxied, own: mixed }, hawser), []],
    ["a cluster of aws-eks-v2", upstream, []],
    ["an app with tags", (hawser) => templatesOf({ tags: { team: "shop" } }, hawser), ["Blue", "Green"]],
  ])("replaces and deletes nothing of %s", (_, synthesize, rolled) => {
    const changes = changesBetween(synthesize(first), synthesize(today));
    expect(linesOf(changes.filter(({ impact }) => impact !== "create" && impact !== "update"))).toEqual([]);
    expect(changes.filter(({ type }) => type === "LaunchTemplate").map(({ stack }) => stack)).toEqual(rolled);
    expect(linesOf(changes, /ScalingGroup/).join()).toContain("LifecycleHookSpecificationList");
  });
});
