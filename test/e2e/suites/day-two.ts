import { expect, test } from "vitest";
import { thingsIn } from "../../support/account.ts";
import { editable, eventsIn, unwrapped } from "../../support/edits.ts";
import { deployment } from "../../support/objects.ts";
import { eventually, type KubeTools, readyNodes } from "../../support/sandbox.ts";
import { box, emptyAfterwards } from "./box.ts";

const ACCOUNT = "arn:aws:iam::123456789012";

function namesOf(nodes) {
  return nodes.map(({ metadata }) => metadata.name).sort();
}

export function lifeOfCluster() {
  const region = "ap-southeast-2";
  const own = { type: "self-managed", size: 1, labels: { pool: "own" } };
  const edit = editable(box, "shop.yaml", {
    name: "shop",
    region,
    kubernetes: "1.35",
    network: { zones: 2 },
    nodes: { eks: { size: 1 }, own },
  });
  let kube: KubeTools;

  test.sequential("a skipped minor is refused, and so is a change that would replace the cluster", async () => {
    await box.apply(edit());
    kube = await box.kubeOf("shop.yaml");
    const skipping = await box.hawser("apply", edit({ kubernetes: "1.37" }), "--yes");
    expect(skipping.exitCode).toBe(1);
    expect(skipping.all).toMatch(/"1.36", then\s+kubernetes: "1.37"/);
    const renaming = await box.hawser("apply", edit({ kubernetes: "1.35", name: "store" }), "--yes");
    expect(renaming.exitCode).toBe(1);
    expect(renaming.all).toMatch(/shop\.yaml:1:.*--allow-replace\s+aws_eks_cluster\.this/s);
  });

  test.sequential("an upgrade is refused for a budget that would block a drain, and then goes in order", async () => {
    const budget = { minAvailable: 1, selector: { matchLabels: { app: "web" } } };
    await kube.create(deployment("web", { nodeSelector: { pool: "own" } }), {
      ...{ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "strict" }, spec: budget },
    });
    await eventually(async () => expect((await kube.get("pdb", "strict")).status.currentHealthy).toBe(1));
    const blocked = await box.hawser("apply", edit({ name: "shop", kubernetes: "1.36" }), "--yes");
    expect(blocked.exitCode, blocked.all).toBe(1);
    expect(blocked.all).toMatch(/PodDisruptionBudget\s+default\/strict/);
    expect((await box.aws(region).eks.describeCluster({ name: "shop" })).cluster?.version).toBe("1.35");

    await kube.kubectl("delete", "pdb", "strict");
    const output = await box.apply(edit());
    const order = [
      "Control plane: done",
      "Add-on kube-proxy: done",
      "Node group eks: done",
      "Roll node group own: done",
      "Add-on coredns: done",
    ];
    expect(eventsIn(output, order), output).toEqual(order);
    await eventually(async () => {
      const { items } = await kube.get("nodes");
      expect(items.map(({ status }) => status.nodeInfo.kubeletVersion.slice(0, 5))).toEqual(["v1.36", "v1.36"]);
    });
  });

  test.sequential("one apply resizes, relabels and replaces groups, and mends drift in AWS", async () => {
    const { iam } = box.aws();
    await iam.deleteRolePolicy({ RoleName: "shop-ap-southeast-2-kube-system.aws-node", PolicyName: "hawser" });
    const kept = namesOf(await readyNodes(kube, "-l", "hawser/node-group=eks"));
    const output = await box.apply(edit({ nodes: { eks: { size: 2, labels: { tier: "web" } }, next: own } }));
    expect(output).toContain("+ aws_iam_role_policy.identity_kube-system_aws-node");
    // The old nodes keep their access entry until they are empty.
    const order = ["Wait for the new nodes: done", "Drain node group own: done", "Access: done"];
    expect(eventsIn(output, order), output).toEqual(order);
    const labelled = namesOf(await readyNodes(kube, "-l", "tier=web"));
    expect(labelled).toHaveLength(2);
    expect(labelled).toContain(kept[0]);
    expect((await kube.get("nodes")).items).toHaveLength(3);
    await box.expectNoChanges(edit());
  });

  test.sequential("destroy removes the load balancers and the interface that the cluster left", async () => {
    const { ec2, eks, elb } = box.aws(region);
    await kube.kubectl("create", "service", "loadbalancer", "web", "--tcp=80");
    await eventually(async () =>
      expect((await elb.describeLoadBalancers({})).LoadBalancerDescriptions).toHaveLength(1),
    );
    const { vpcId, subnetIds, clusterSecurityGroupId } = (await eks.describeCluster({ name: "shop" })).cluster!
      .resourcesVpcConfig!;
    const Tags = [{ Key: "kubernetes.io/cluster/shop", Value: "owned" }];
    const groupNamed = (GroupName: string) =>
      ec2.createSecurityGroup({
        GroupName,
        Description: GroupName,
        VpcId: vpcId,
        TagSpecifications: [{ ResourceType: "security-group", Tags }],
      });
    await elb.createLoadBalancer({
      LoadBalancerName: "orphan",
      Subnets: subnetIds,
      SecurityGroups: [(await groupNamed("k8s-elb-orphan")).GroupId!],
      Listeners: [{ Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 80 }],
      Tags,
    });
    await ec2.createNetworkInterface({
      SubnetId: subnetIds![0],
      Groups: [clusterSecurityGroupId!],
      Description: "aws-K8S-i-0123456789abcdef0",
      TagSpecifications: [
        { ResourceType: "network-interface", Tags: [{ Key: "cluster.k8s.amazonaws.com/name", Value: "shop" }] },
      ],
    });
    // A person's own group is named and spared, though it has the cluster's tag.
    const { GroupId } = await groupNamed("database");
    const stopped = await box.hawser("destroy", edit(), "--yes");
    expect(unwrapped(stopped.all)).toContain(`It holds the security group ${GroupId} (database), which`);
    await ec2.deleteSecurityGroup({ GroupId });
    await box.succeed("destroy", edit(), "--yes");
    expect(await thingsIn(box, region)).toEqual([]);
  });
}

export function authMigration() {
  emptyAfterwards("eu-north-1");
  const [region, clusterName] = ["eu-north-1", "legacy"];
  const access = {
    admins: [`${ACCOUNT}:role/teams/platform`],
    principals: [{ arn: `${ACCOUNT}:user/bot`, groups: ["deployers"] }],
  };
  const nodes = { eks: { size: 1 }, own: { type: "self-managed", size: 2 } };
  const edit = editable(box, "legacy.yaml", {
    name: clusterName,
    region,
    network: { zones: 2 },
    nodes,
    access: { ...access, mode: "aws-auth" },
  });

  test.sequential("goes through both, and drops nobody, while a self-managed group shrinks", async () => {
    await box.apply(edit());
    const kube = await box.kubeOf("legacy.yaml");
    const before = namesOf(await readyNodes(kube));
    const leap = await box.hawser("apply", edit({ access: { ...access, mode: "entries" } }), "--yes");
    expect(leap.all).toContain("Apply `mode: both` first");
    await box.apply(edit({ access: { ...access, mode: "both" } }));
    expect(namesOf(await readyNodes(kube))).toEqual(before);
    const smaller = { ...nodes, own: { ...nodes.own, size: 1 } };
    await box.apply(edit({ access: { ...access, mode: "entries" }, nodes: smaller }));
    const { eks } = box.aws(region);
    expect((await eks.describeCluster({ name: clusterName })).cluster?.accessConfig?.authenticationMode).toBe("API");
    const { accessEntries } = await eks.listAccessEntries({ clusterName });
    expect(accessEntries).toEqual(expect.arrayContaining([...access.admins, access.principals[0].arn]));
    const after = namesOf(await readyNodes(kube));
    expect(after).toHaveLength(2);
    expect(before).toEqual(expect.arrayContaining(after));
  });

  test.sequential("a principal loses its groups, and a managed group gets its successor first", async () => {
    const principals = [{ arn: `${ACCOUNT}:user/bot`, policies: [{ name: "AmazonEKSViewPolicy" }] }];
    const output = await box.apply(
      edit({ access: { principals }, nodes: { eks: { size: 1, instanceTypes: ["m7g.large"] } } }),
    );
    expect(output).toContain("Node group eks: 1 Ready");
    const { eks } = box.aws(region);
    expect(
      (await eks.describeAccessEntry({ clusterName, principalArn: principals[0].arn })).accessEntry?.kubernetesGroups,
    ).toEqual([]);
    expect((await eks.listAccessEntries({ clusterName })).accessEntries).not.toContain(access.admins[0]);
    expect(await readyNodes(await box.kubeOf("legacy.yaml"))).toMatchObject([
      { status: { nodeInfo: { architecture: "arm64" } } },
    ]);
  });
}
