// The bundled functions, on the events that CloudFormation and Auto Scaling would send.
import { Aws, Stack } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import { beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { EbsStorage, Karpenter, Manifest, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { createBareCluster, createNodeRole, createRole } from "../support/bare-cluster.ts";
import { crd } from "../support/controller-charts.ts";
import { eventually, readyNodes, useSandbox } from "../support/sandbox.ts";
import { arnOf, useDeployment } from "./deployment.ts";
import { ENV, importedVpc, layerIn, scenario, synthesize } from "./scenario.ts";

const box = useSandbox();
const { filled, makeRole, invoke, stack, ...deployment } = useDeployment(box, () => bare.cluster);

const object = (apiVersion: string, kind: string, name: string, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const WIDGET = object("example.com/v1", "Widget", "one");
const CLAIM = object("v1", "PersistentVolumeClaim", "data", {
  spec: { storageClassName: "", accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});

function synthesizeWith({ account, fsType, renamed = "" }) {
  const { app, data, cluster } = scenario((control: Stack) => ({
    accessMode: "both",
    vpc: importedVpc(control),
    admins: [
      iam.Role.fromRoleArn(control, `Operator${renamed}`, `arn:${Aws.PARTITION}:iam::${ENV.account}:role/Admin`),
    ],
  }));
  new Nodes(data, "Workers", { cluster, labels: { team: "shop" } });
  new Nodes(data, "Own", { cluster, type: "managed", maxNodes: 9 });
  new ServiceAccount(data, "Checkout", { cluster, namespace: "shop", name: account });
  new ServiceAccount(data, `${renamed}Till`, { cluster, name: "till", via: "pod-identity" });
  new EbsStorage(data, "Disks", { cluster, className: "fast", default: true, fsType });
  new Karpenter(data, "Karpenter", { cluster, kubectlLayer: layerIn(data), pools: { general: { spot: true } } });
  const objects = [WIDGET, CLAIM, crd("widgets", "example.com", "Widget")];
  new Manifest(data, `${renamed}Things`, { cluster, namespace: "things", objects, wait: false });
  const more = new Stack(app, "More", { env: ENV });
  new Nodes(more, "Batch", { cluster, role: iam.Role.fromRoleArn(more, "Role", arnOf("Batch")) });
  return synthesize(app);
}

const first = synthesizeWith({ account: "checkout", fsType: "ext4" });
const second = synthesizeWith({ account: "payments", fsType: "xfs", renamed: "New" });
const resource = (stack: string, pattern: RegExp, app = first) => deployment.resource(app, stack, pattern);

let bare: Awaited<ReturnType<typeof createBareCluster>>;

beforeAll(async () => {
  const [{ Version, KubernetesNetworkConfig }] = first.properties("Control", "AWS::EKS::Cluster");
  const kubernetesNetworkConfig = { serviceIpv4Cidr: KubernetesNetworkConfig.ServiceIpv4Cidr };
  bare = await createBareCluster(box, "demo", { version: Version, kubernetesNetworkConfig });
  await makeRole("Handler", first, ["Data"]);
  await makeRole("Account", first, ["Control", "Data", "More"]);
});

async function launchOf(prefix: string) {
  const { LaunchTemplateData: launch } = first
    .resources("Data", "AWS::EC2::LaunchTemplate")
    .find(({ id }) => id.startsWith(prefix)).Properties;
  const { Parameter } = await box.aws().ssm.getParameter({ Name: launch.ImageId.replace("resolve:ssm:", "") });
  return {
    ImageId: Parameter!.Value,
    InstanceType: launch.InstanceType,
    UserData: filled(launch.UserData),
    MetadataOptions: launch.MetadataOptions,
    IamInstanceProfile: { Name: "Workers" },
    SecurityGroupIds: [bare.cluster.resourcesVpcConfig!.clusterSecurityGroupId!],
  };
}

const workers = resource("Data", /^WorkersAccess/);

async function mappedRoles() {
  const { data } = await box.get("configmap", "aws-auth", "-n", "kube-system");
  return parse(data.mapRoles)
    .map(({ rolearn }) => rolearn)
    .sort();
}

it("creates a ServiceAccount, prunes it when it is renamed, and deletes its successor", async () => {
  const checkout = resource("Data", /^Checkout/);
  const annotated = async () =>
    (await box.get("serviceaccounts", "-n", "shop")).items
      .filter(({ metadata }) => metadata.name !== "default")
      .map(({ metadata }) => [metadata.name, metadata.annotations["eks.amazonaws.com/role-arn"]]);
  expect(await checkout("Create")).toBe("SUCCESS");
  expect(await annotated()).toEqual([["checkout", arnOf("Checkout")]]);
  expect(await checkout("Update", second)).toBe("SUCCESS");
  expect(await annotated()).toEqual([["payments", arnOf("Checkout")]]);
  expect(await checkout("Delete", second)).toBe("SUCCESS");
  expect(await annotated()).toEqual([]);
});

it("replaces a StorageClass whose parameters change", async () => {
  const disks = resource("Data", /^Disks/);
  const fsType = async () => (await box.get("storageclass", "fast")).parameters["csi.storage.k8s.io/fstype"];
  expect([await disks("Create"), await fsType()]).toEqual(["SUCCESS", "ext4"]);
  expect([await disks("Update", second), await fsType()]).toEqual(["SUCCESS", "xfs"]);
  expect(await disks("Delete", second)).toBe("SUCCESS");
  expect(await box.kubectl("get", "storageclasses", "-o", "name")).not.toContain("fast");
});

it("lets a node from the synthesized user data join, once its row is there", async () => {
  await createNodeRole(box, "Workers");
  await box
    .aws()
    .ec2.runInstances({ ...(await launchOf("Workers")), SubnetId: bare.subnets[0], MinCount: 1, MaxCount: 1 });
  await eventually(async () => expect(String(await box.troubles())).toContain("Unauthorized"));

  expect(await workers("Create")).toBe("SUCCESS");
  await eventually(async () =>
    expect(await readyNodes(box), String(await box.troubles())).toMatchObject([
      { metadata: { labels: { team: "shop" } } },
    ]),
  );
});

it("merges aws-auth across stacks, and removes only its own row", async () => {
  const batch = resource("More", /^\w+NodeRole\w+Objects/);
  expect(await batch("Create")).toBe("SUCCESS");
  expect(await mappedRoles()).toEqual([arnOf("Batch"), arnOf("Workers")]);
  expect(await batch("Delete")).toBe("SUCCESS");
  expect(await mappedRoles()).toEqual([arnOf("Workers")]);
});

it("fails with the API server's reason, and its rollback removes what it had made", async () => {
  const broken = resource("Data", /^Checkout/);
  const map = (name: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "default" } });
  const State = JSON.stringify({ objects: [map("a-good-one"), map("not_a_name")] });
  const maps = () => box.kubectl("get", "configmaps", "-n", "default", "-o", "name");
  expect(await broken("Create", first, { State })).toMatch(/^FAILED: .*not_a_name/);
  expect(await maps()).toContain("a-good-one");
  expect(await broken("Delete", first, { State })).toBe("SUCCESS");
  expect(await maps()).not.toContain("a-good-one");
});

const web = (name: string, spec: object) => ({
  ...object("apps/v1", "Deployment", name),
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name, image: "public.ecr.aws/nginx/nginx:1" }], ...spec },
    },
  },
});
const podsOf = async (name: string, ...flags: string[]) => (await box.get("pods", "-l", `app=${name}`, ...flags)).items;

it("rolls the pods of a ServiceAccount whose role changes", async () => {
  const checkout = resource("Data", /^Checkout/);
  const roles = async () =>
    (await podsOf("till", "-n", "shop")).map(
      ({ spec }) => spec.containers[0].env.find(({ name }) => name === "AWS_ROLE_ARN").value,
    );
  expect(await checkout("Create")).toBe("SUCCESS");
  await box.create({
    ...web("till", { serviceAccountName: "checkout" }),
    metadata: { name: "till", namespace: "shop" },
  });
  await eventually(async () => expect(await roles()).toEqual(Array(2).fill(arnOf("Checkout"))));
  const { Properties } = first.resources("Data", "Custom::HawserObjects").find(({ id }) => id.startsWith("Checkout"));
  const State = filled(Properties.State);
  expect(await checkout("Update", first, { State: State.replaceAll("role/Checkout", "role/Renamed") })).toBe("SUCCESS");
  await eventually(async () => expect(await roles()).toEqual(Array(2).fill(arnOf("Renamed"))));
});

it("applies a manifest with its own kind, keeps it through a rename, and removes all but its data", async () => {
  const [things, renamed] = [resource("Data", /^Things/), resource("Data", /^NewThings/, second)];
  const uid = async () => (await box.get("widget", "one", "-n", "things")).metadata.uid;
  expect(await things("Create")).toBe("SUCCESS");
  const before = await uid();
  expect([await renamed("Create"), await things("Delete"), await uid()]).toEqual(["SUCCESS", "SUCCESS", before]);
  expect(await renamed("Delete")).toBe("SUCCESS");
  expect(await box.kubectl("get", "crds", "-o", "name")).not.toContain("widgets");
  expect(await box.kubectl("get", "pvc", "-n", "things", "-o", "name")).toContain("data");
});

it("rolls a self-managed node: a bad one fails the roll and takes nothing, and a good one waits for the drain", async () => {
  const { ec2, autoScaling } = box.aws();
  const { id, Properties } = first.resources("Data", "AWS::AutoScaling::AutoScalingGroup")[0];
  const [launch, drain] = Properties.LifecycleHookSpecificationList;
  const group = { AutoScalingGroupName: "workers" };
  const good = await launchOf("Workers");
  const bad = { ...good, UserData: Buffer.from("#!/bin/bash\n").toString("base64") };
  await ec2.createLaunchTemplate({ LaunchTemplateName: "workers", LaunchTemplateData: good });
  await ec2.createLaunchTemplateVersion({ LaunchTemplateName: "workers", LaunchTemplateData: bad });
  const version = (Version: string) => ({ ...group, LaunchTemplate: { LaunchTemplateName: "workers", Version } });
  const instances = async () =>
    (
      await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: ["workers"] })
    ).AutoScalingGroups![0]!.Instances!.map(({ InstanceId }) => InstanceId!);
  const newInstance = (...known: string[]) =>
    eventually(async () => (await instances()).find((one) => !known.includes(one)) ?? expect.unreachable());
  /** Whether the function has finished with the notice, in the given seconds of work. */
  const notify = async (hook, EC2InstanceId: string, seconds: number, Time = new Date()) => {
    const { LifecycleHookName, LifecycleTransition, NotificationMetadata } = hook;
    const body = JSON.stringify({
      ...group,
      ...filled({ LifecycleHookName, LifecycleTransition, NotificationMetadata }),
      EC2InstanceId,
      Time,
    });
    const log = await invoke(first, "nodes", { Records: [{ messageId: "1", body }] }, 10 + seconds);
    return log.endsWith('{"batchItemFailures":[]}') ? "finished" : log.split("\n").at(-2)?.replace(/^\S+ /, "");
  };

  await autoScaling.createAutoScalingGroup({
    ...version("1"),
    MinSize: 1,
    MaxSize: 2,
    VPCZoneIdentifier: bare.subnets.join(),
  });
  const old = await newInstance();
  expect([await notify(launch, old, 60), stack.signals]).toEqual(["finished", [`${id} ${old} SUCCESS`]]);
  const oldNode = (await readyNodes(box)).find(({ spec }) => spec.providerID.endsWith(old)).metadata.name;
  const preference = { matchFields: [{ key: "metadata.name", operator: "In", values: [oldNode] }] };
  const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } };
  const budget = object("policy/v1", "PodDisruptionBudget", "web", {
    spec: { maxUnavailable: 0, selector: { matchLabels: { app: "web" } } },
  });
  await box.create(web("web", { affinity }), budget);
  const onOldNode = async () =>
    (await podsOf("web")).filter(({ spec, status }) => spec.nodeName === oldNode && status.phase === "Running");
  await eventually(async () => expect(await onOldNode()).not.toEqual([]));

  await autoScaling.updateAutoScalingGroup(version("2"));
  await autoScaling.enterStandby({ ...group, InstanceIds: [old], ShouldDecrementDesiredCapacity: false });
  const [noticed, broken] = [new Date(), await newInstance(old)];
  expect(await Promise.all([notify(drain, old, 6, noticed), notify(launch, broken, 6)])).toEqual([
    "waits for its successor",
    "waits for its node to be Ready",
  ]);
  expect(await notify(launch, broken, 60, new Date(Date.now() - 601_000))).toBe("finished");
  expect(stack.signals.slice(1)).toEqual([`${id} ${broken} FAILURE`]);
  expect((await box.get("node", oldNode)).spec.unschedulable).toBeUndefined();

  await autoScaling.updateAutoScalingGroup(version("1"));
  expect(await notify(drain, broken, 60)).toBe("finished");
  const successor = await newInstance(old, broken);
  await eventually(async () =>
    expect((await readyNodes(box)).map(({ spec }) => spec.providerID).join()).toContain(successor),
  );
  expect(await Promise.all([notify(drain, old, 6, noticed), notify(launch, successor, 6)])).toEqual([
    expect.stringContaining("the PodDisruptionBudget default/web does not let"),
    "waits for an old node's drain",
  ]);
  expect(await onOldNode()).not.toEqual([]);

  await box.kubectl("patch", "pdb", "web", "--type=merge", "-p", '{"spec":{"maxUnavailable":1}}');
  expect(await Promise.all([notify(drain, old, 60, noticed), notify(launch, successor, 60)])).toEqual([
    "finished",
    "finished",
  ]);
  expect([stack.signals.slice(2), await instances(), await onOldNode()]).toEqual([
    [`${id} ${successor} SUCCESS`],
    [successor],
    [],
  ]);
});

describe("the function that asks AWS", () => {
  const clusterName = "demo";
  const idOf = (app, stack: string, type: string, text: string) =>
    app.resources(stack, type).find((one) => JSON.stringify(one).includes(text)).id;

  it("moves an add-on to EKS's default, hands it to the next stack with its pods, and uninstalls it at last", async () => {
    const { eks } = box.aws();
    const addon = { clusterName, addonName: "aws-ebs-csi-driver" };
    const [version, keeper] = [resource("Data", /ebscsidriverAddonVersion/), resource("Data", /Keeper.*ebs-csi/)];
    const { addons } = await eks.describeAddonVersions({ addonName: addon.addonName, kubernetesVersion: "1.36" });
    const [, byDefault, older] = addons![0]!.addonVersions!.map(({ addonVersion }) => addonVersion);
    const { id, Properties } = first
      .resources("Data", "AWS::EKS::Addon")
      .find((one) => one.Properties.AddonName === addon.addonName);
    const tags = { [Properties.Tags[0].Key]: Properties.Tags[0].Value };
    const uids = async () =>
      (await box.get("deployments", "-n", "kube-system")).items
        .filter(({ metadata }) => /ebs/.test(metadata.name))
        .map(({ metadata }) => metadata.uid);

    const { addonArn } = (await eks.createAddon({ ...addon, addonVersion: older })).addon!;
    expect(await version("Create")).toMatch(/^FAILED: .*that this app did not make/);
    await eks.tagResource({ resourceArn: addonArn, tags });
    stack.resources.set(id, "made");
    expect([await version("Create"), await keeper("Create")]).toEqual([`SUCCESS: ${byDefault}`, "SUCCESS"]);
    const running = await eventually(async () => ((await uids()).length > 0 ? uids() : expect.unreachable()));

    stack.resources.delete(id);
    expect(await version("Create")).toBe(`SUCCESS: ${byDefault}`);
    expect([(await eks.listAddons({ clusterName })).addons, await uids()]).toEqual([[], running]);
    await eks.createAddon({ ...addon, tags, resolveConflicts: "OVERWRITE" });
    expect([await keeper("Delete"), (await eks.listAddons({ clusterName })).addons]).toEqual(["SUCCESS", []]);
  });

  it("hands an administrator's entry on at a rename, puts it back at a rollback, and deletes it at last", async () => {
    const { eks } = box.aws();
    const entry = {
      clusterName,
      principalArn: await createRole(box, "Admin", { AWS: `arn:aws:iam::${ENV.account}:root` }),
    };
    const keeper = resource("Control", /Keeper.*role\/Admin/);
    const isThere = async () =>
      (await eks.listAccessEntries({ clusterName })).accessEntries!.includes(entry.principalArn);
    const id = idOf(first, "Control", "AWS::EKS::AccessEntry", "role/Admin");
    await eks.createAccessEntry(entry);
    expect(await keeper("Create")).toMatch(/^FAILED: The cluster already has an access entry/);
    expect([await keeper("Delete"), await isThere()]).toEqual(["SUCCESS", true]);

    stack.resources.set(id, "made");
    expect([await keeper("Create"), await isThere()]).toEqual(["SUCCESS", true]);
    expect([await keeper("Update", second), await isThere()]).toEqual(["SUCCESS", false]);
    expect(await keeper("Update", first)).toBe("SUCCESS");
    expect((await eks.listAssociatedAccessPolicies(entry)).associatedAccessPolicies).toMatchObject([
      { policyArn: expect.stringContaining("ClusterAdmin") },
    ]);
    stack.resources.delete(id);
    expect([await keeper("Delete"), await isThere()]).toEqual(["SUCCESS", false]);
  });

  it("does the same for an association", async () => {
    const { eks } = box.aws();
    const roleArn = await createRole(box, "Till", { Service: "pods.eks.amazonaws.com" });
    const keeper = resource("Data", /Keeper.*"till"/);
    const count = async () => (await eks.listPodIdentityAssociations({ clusterName })).associations!.length;
    expect(await keeper("Create")).toBe("SUCCESS");
    await eks.createPodIdentityAssociation({ clusterName, namespace: "default", serviceAccount: "till", roleArn });
    stack.resources.set(idOf(first, "Data", "AWS::EKS::PodIdentityAssociation", "till"), "made");
    expect([await keeper("Update", second), await count(), await keeper("Update", first), await count()]).toEqual([
      "SUCCESS",
      0,
      "SUCCESS",
      1,
    ]);
  });

  it("leaves a node role's entry for as long as a group has the role", async () => {
    const { eks, autoScaling } = box.aws();
    const principalArn = await createNodeRole(box, "Batch");
    const keeper = resource("More", /Keeper.*role\/Batch/);
    const isThere = async () => (await eks.listAccessEntries({ clusterName })).accessEntries!.includes(principalArn);
    expect(await keeper("Create")).toBe("SUCCESS");
    await eks.createAccessEntry({ clusterName, principalArn, type: "EC2_LINUX" });
    await box
      .aws()
      .ec2.createLaunchTemplate({ LaunchTemplateName: "batch", LaunchTemplateData: await launchOf("Workers") });
    const group = { AutoScalingGroupName: "batch" };
    const [{ Tags }] = first.properties("More", "AWS::AutoScaling::AutoScalingGroup");
    await autoScaling.createAutoScalingGroup({
      ...group,
      Tags,
      MinSize: 0,
      MaxSize: 1,
      LaunchTemplate: { LaunchTemplateName: "batch", Version: "1" },
      VPCZoneIdentifier: bare.subnets[0],
    });
    expect([await keeper("Delete"), await isThere()]).toEqual(["SUCCESS", true]);
    await autoScaling.deleteAutoScalingGroup(group);
    expect([await keeper("Delete"), await isThere()]).toEqual(["SUCCESS", false]);
  });

  it("gives a managed group the size that it has, within its new bounds", async () => {
    const { eks } = box.aws();
    const size = resource("Data", /GroupSize/);
    expect(await size("Create")).toBe("SUCCESS: 2");
    const group = { clusterName, nodegroupName: "own" };
    const scalingConfig = { minSize: 1, maxSize: 9, desiredSize: 3 };
    await eks.createNodegroup({
      ...group,
      nodeRole: await createNodeRole(box, "Managed"),
      subnets: bare.subnets,
      scalingConfig,
    });
    stack.resources.set(idOf(first, "Data", "AWS::EKS::Nodegroup", "Own"), "demo/own");
    const within = (Min: string, Max: string) => size("Update", first, { Min, Max });
    expect(await Promise.all([within("1", "20"), within("5", "20"), within("1", "2")])).toEqual([
      "SUCCESS: 3",
      "SUCCESS: 5",
      "SUCCESS: 2",
    ]);
    await eventually(() => eks.deleteNodegroup(group));
    await eventually(async () => expect((await eks.listNodegroups({ clusterName })).nodegroups).toEqual([]));
  });

  it("finds a pool's image, and makes the role for spot once", async () => {
    expect(await resource("Data", /PoolgeneralImage/)("Create")).toMatch(/^SUCCESS: al2023@v\d{8}$/);
    const spot = resource("Data", /SpotRole/);
    expect([await spot("Create"), await spot("Create")]).toEqual(["SUCCESS", "SUCCESS"]);
    expect((await box.aws().iam.getRole({ RoleName: "AWSServiceRoleForEC2Spot" })).Role?.Path).toContain("spot");
  });
});

it("deletes with success when the cluster is gone, where a creation fails", async () => {
  const { eks } = box.aws();
  await eks.deleteCluster({ name: "demo" });
  await eventually(async () => expect((await eks.listClusters({})).clusters).toEqual([]));
  expect(await workers("Delete")).toBe("SUCCESS");

  const late = resource("More", /^\w+NodeRole\w+Objects/);
  expect(await late("Create")).toMatch(/^FAILED: Cluster demo does not exist/);
  expect(await late("Delete")).toBe("SUCCESS");
});
