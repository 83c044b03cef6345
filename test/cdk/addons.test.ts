import { App, Stack } from "aws-cdk-lib";
import { Annotations, Match, Template } from "aws-cdk-lib/assertions";
import { expect, test } from "vitest";
import { Cluster, Nodes, ServiceAccount } from "../../src/cdk/index.ts";

const CLOUDWATCH = "amazon-cloudwatch-observability";

function synthesize(addons, more = (_stack: Stack, _cluster: Cluster) => {}) {
  const stack = new Stack(new App(), "Shop");
  const cluster = new Cluster(stack, "Cluster", { version: "1.36", addons });
  new Nodes(stack, "Own", { cluster });
  new Nodes(stack, "Managed", { cluster, type: "managed", minNodes: 0, disk: { size: 200 } });
  more(stack, cluster);
  const template = Template.fromStack(stack);
  const addon = (AddonName: string) =>
    Object.entries<any>(template.findResources("AWS::EKS::Addon", { Properties: { AddonName } }))[0]!;
  const warnings = Annotations.fromStack(stack).findWarning("*", Match.stringLikeRegexp("hawser:addon"));
  const textOf = (type: string) => JSON.stringify(template.findResources(type));
  return {
    template,
    addon,
    textOf,
    warnings: warnings.map(({ entry }) => /hawser:(addon[\w:-]+)/.exec(`${entry.data}`)![1]),
  };
}

const full = synthesize({
  adot: {},
  "cert-manager": { zones: ["example.com"] },
  "external-dns": { zones: ["Z1"] },
  "aws-efs-csi-driver": {},
  [CLOUDWATCH]: {},
});

test("cert-manager gets its role by an annotation, and adot waits for it", () => {
  const [id, certManager] = full.addon("cert-manager");
  expect(certManager.Properties.ServiceAccountRoleArn).toBeUndefined();
  expect(full.textOf("Custom::HawserObjects")).toMatch(/cert-manager.*role-arn.*mayRestart/);
  expect(full.addon("adot")[1].DependsOn).toContain(id);
});

test("the other add-ons get theirs from EKS", () => {
  expect(full.addon("external-dns")[1].Properties).toMatchObject({
    ServiceAccountRoleArn: expect.anything(),
    ConfigurationValues: '{"extraArgs":["--zone-id-filter=Z1"]}',
  });
  expect(full.addon(CLOUDWATCH)[1].Properties.ServiceAccountRoleArn).toBeDefined();
  expect(full.textOf("AWS::IAM::Role")).toContain("CloudWatchAgentServerPolicy");
  expect(full.textOf("AWS::IAM::Role")).toContain("kube-system:efs-csi-node-sa");
  expect(full.warnings).toEqual(["addon-role:adot"]);
});

test("both kinds of group tell the autoscaler of their storage, and not their instances", () => {
  const Key = "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage";
  full.template.hasResourceProperties("AWS::EKS::Nodegroup", { Tags: { [Key]: "178Gi" } });
  full.template.hasResourceProperties("AWS::AutoScaling::AutoScalingGroup", {
    Tags: Match.arrayWith([{ Key, PropagateAtLaunch: false, Value: "43Gi" }]),
  });
  expect(full.textOf("AWS::EC2::LaunchTemplate")).not.toContain(Key);
});

test("what an add-on lacks is a warning, and a ServiceAccount of the app's keeps its own role", () => {
  const { warnings, addon } = synthesize({ adot: {}, "external-dns": {}, [CLOUDWATCH]: {} }, (stack, cluster) => {
    new ServiceAccount(stack, "Agent", { cluster, namespace: "amazon-cloudwatch", name: "cloudwatch-agent" });
  });
  expect(warnings.sort()).toEqual(["addon-prerequisite:adot", "addon-role:adot", "addon-role:external-dns"]);
  expect(addon(CLOUDWATCH)[1].Properties.ServiceAccountRoleArn).toBeUndefined();
});
