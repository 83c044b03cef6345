import { NestedStack, Stack } from "aws-cdk-lib";
import { describe, expect, it } from "vitest";
import { Autoscaler, EfsStorage, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { ENV, importedVpc, scenario, synthesize } from "./scenario.ts";

const addonsIn = (result, stack: string) =>
  result.properties(stack, "AWS::EKS::Addon").map(({ AddonName }) => AddonName);
const exportsOf = (template) =>
  Object.values<any>(template.Outputs)
    .filter((output) => output.Export)
    .map(({ Value }) => Value["Fn::GetAtt"]?.[1] ?? "Ref");

describe.each(["entries", "aws-auth", "both"])("under %s", (accessMode) => {
  const controlWith = (...groups: Array<"managed" | "self-managed">) => {
    const { app, cluster } = scenario((stack: Stack) => ({ accessMode, vpc: importedVpc(stack) }));
    for (const [index, type] of groups.entries())
      new Nodes(new Stack(app, `Nodes${index}`, { env: ENV }), "Workers", { cluster, type });
    return synthesize(app).template("Control");
  };

  it("node stacks change nothing in the cluster's template but two exports", () => {
    const [none, one, many] = [
      controlWith(),
      controlWith("self-managed"),
      controlWith("self-managed", "managed", "self-managed"),
    ];
    expect({ ...one, Outputs: {} }).toEqual({ ...none, Outputs: {} });
    expect(many).toEqual(one);
    // The certificate authority is not among them: it is longer than an export may be.
    expect(exportsOf(one).sort()).toEqual(["ClusterSecurityGroupId", "Endpoint"]);
  });
});

it("keeps workloads' stacks out of the cluster's template too", () => {
  const bare = synthesize(scenario().app).template("Control");
  const { app, data, cluster } = scenario();
  new Nodes(data, "Workers", { cluster });
  new ServiceAccount(data, "App", { cluster, name: "app" });
  new EfsStorage(data, "Files", { cluster, className: "efs" });
  new Autoscaler(data, "Autoscaler", { cluster });
  const result = synthesize(app);
  expect(result.template("Control").Resources).toEqual(bare.Resources);
  expect([result.waitsFor("Control"), result.waitsFor("Data")]).toEqual([[], ["Control"]]);
});

it("orders a stack after the cluster's though it refers to nothing in it", () => {
  const { app, data, cluster } = scenario({ addons: { "eks-pod-identity-agent": {} } });
  new ServiceAccount(data, "App", { cluster, name: "app", via: "pod-identity", roleOnly: true });
  expect(synthesize(app).waitsFor("Data")).toEqual(["Control"]);
});

it("has the proxy patched into the CNI and kube-proxy before any node starts", () => {
  const { app, control, cluster } = scenario({ proxy: { url: "http://proxy.example:3128" } });
  new Nodes(control, "Workers", { cluster });
  const result = synthesize(app);
  const patches = result.resources("Control", "Custom::HawserObjects").map(({ id }) => id);
  expect(patches).toEqual([expect.stringContaining("vpccni"), expect.stringContaining("kubeproxy")]);
  expect(result.resources("Control", "AWS::AutoScaling::AutoScalingGroup")[0].DependsOn).toEqual(
    expect.arrayContaining(patches),
  );
});

describe("an add-on that needs a node", () => {
  const addons = { coredns: {} };

  it("is left out, with a warning, until one can run it", () => {
    const { app, data, cluster } = scenario({ addons });
    new Nodes(data, "Empty", { cluster, minNodes: 0 });
    new Nodes(data, "Tainted", { cluster, taints: ["gpu=true:NoSchedule"] });
    const result = synthesize(app);
    expect([...addonsIn(result, "Control"), ...addonsIn(result, "Data")]).not.toContain("coredns");
    expect(result.warnings()).toEqual(["addon-put-off:coredns"]);
  });

  it("goes into the nodes' stack, waits for them, and outlives that stack", () => {
    const { app, data, cluster } = scenario({ addons });
    new Nodes(data, "Workers", { cluster, taints: ["CriticalAddonsOnly=true:NoSchedule"] });
    const result = synthesize(app);
    const [group] = result.resources("Data", "AWS::AutoScaling::AutoScalingGroup");
    expect(result.resources("Data", "AWS::EKS::Addon")).toMatchObject([
      { Properties: { AddonName: "coredns", PreserveOnDelete: true }, DependsOn: expect.arrayContaining([group.id]) },
    ]);
    expect(result.warnings()).toEqual([]);
  });

  it("leaves the cluster's stack when storage is declared there", () => {
    const { app, control, data, cluster } = scenario();
    new EfsStorage(control, "Files", { cluster, className: "efs" });
    new Nodes(data, "Workers", { cluster });
    const result = synthesize(app);
    expect(addonsIn(result, "Data")).toEqual(["coredns", "aws-efs-csi-driver"]);
    expect(result.findings()).toEqual([]);
  });

  it("makes a third stack wait for the nodes' stack", () => {
    const { app, data, cluster } = scenario();
    new EfsStorage(new Stack(app, "Storage", { env: ENV }), "Files", { cluster, className: "efs" });
    new Nodes(data, "Workers", { cluster });
    const result = synthesize(app);
    expect(addonsIn(result, "Storage")).toEqual(["aws-efs-csi-driver"]);
    expect(result.waitsFor("Storage").sort()).toEqual(["Control", "Data"]);
  });
});

it("works in nested stacks, and is read through them", () => {
  const { app, control, cluster } = scenario();
  new Nodes(new NestedStack(control, "Inner"), "Workers", { cluster });
  const result = synthesize(app);
  const facts = result.facts();
  expect(facts.nodeGroups.items[0].userData.bootstraps).toMatchObject([
    { certificateAuthority: facts.cluster.certificateAuthority },
  ]);
  expect(facts.accessEntries.complete).toBe(true);
  expect(result.findings()).toEqual([]);
});
