import { describe, expect, test } from "vitest";
import { newRolesOf } from "../../src/design/design.ts";
import { later } from "../../src/design/later.ts";
import { notesOn } from "../../src/design/notes.ts";
import { renderManifests } from "../../src/render/manifests.ts";
import { renderRoot } from "../../src/render/root.ts";
import { designOf } from "../support/examples.ts";

const ROLE = "arn:aws:iam::123456789012:role/teams/admin";
const BROUGHT = { vpc: "vpc-0123456789abcdef0", subnets: ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2"] };
const PROXY = { url: "http://proxy.corp.example:8080" };
const own = { type: "self-managed" };

describe("images follow from the instance types", () => {
  test.each([
    ["m6i.large", "al2023", "AL2023_x86_64_STANDARD", "x86_64/standard"],
    ["m7g.large", "al2023", "AL2023_ARM_64_STANDARD", "arm64/standard"],
    ["c12gn.large", "al2023", "AL2023_ARM_64_STANDARD", "arm64/standard"],
    ["a1.large", "al2023", "AL2023_ARM_64_STANDARD", "arm64/standard"],
    ["im4gn.large", "al2023", "AL2023_ARM_64_STANDARD", "arm64/standard"],
    ["m7i-flex.large", "al2023", "AL2023_x86_64_STANDARD", "x86_64/standard"],
    ["g5.xlarge", "al2023", "AL2023_x86_64_NVIDIA", "x86_64/nvidia"],
    ["g5g.xlarge", "al2023", "AL2023_ARM_64_NVIDIA", "arm64/nvidia"],
    ["g4ad.xlarge", "al2023", "AL2023_x86_64_STANDARD", "x86_64/standard"],
    ["p6e-gb200.36xlarge", "al2023", "AL2023_ARM_64_NVIDIA", "arm64/nvidia"],
    ["inf2.xlarge", "al2023", "AL2023_x86_64_NEURON", "x86_64/neuron"],
    ["p5.48xlarge", "bottlerocket", "BOTTLEROCKET_x86_64_NVIDIA", "aws-k8s-1.36-nvidia/x86_64"],
    ["t4g.small", "bottlerocket", "BOTTLEROCKET_ARM_64", "aws-k8s-1.36/arm64"],
  ])("%s on %s", (type, image, amiType, parameter) => {
    const [group] = designOf({ kubernetes: "1.36", nodes: { a: { instanceTypes: [type], image } } }).groups;
    expect(group!.image.amiType).toBe(amiType);
    expect(group!.image.parameters!.id).toContain(parameter);
  });

  test("Bottlerocket's data disk is the one that grows", () => {
    const [group] = designOf({ nodes: { a: { image: "bottlerocket", disk: { size: 100 } } } }).groups;
    expect(group!.disks.map(({ device, size }) => [device, size])).toEqual([
      ["/dev/xvda", undefined],
      ["/dev/xvdb", 100],
    ]);
  });
});

describe("the gate is there only where nodes need something in Kubernetes", () => {
  test.each([
    ["entries", { nodes: { a: own } }, false],
    ["both", { access: { mode: "both" }, nodes: { a: own } }, false],
    ["aws-auth with managed nodes", { access: { mode: "aws-auth" } }, false],
    ["aws-auth with no nodes", { access: { mode: "aws-auth" }, nodes: {} }, false],
    ["aws-auth with self-managed nodes", { access: { mode: "aws-auth" }, nodes: { a: own } }, true],
    ["a proxy", { network: { proxy: PROXY } }, true],
  ])("%s", (_, settings, hasGate) => {
    expect(renderRoot(designOf(settings)).has("gate.tf")).toBe(hasGate);
  });
});

describe("add-ons that need a node", () => {
  test.each([
    ["no group", {}, ["coredns"]],
    ["an empty group", { a: { size: { min: 0, max: 3 } } }, ["coredns"]],
    ["a tainted group", { a: { taints: ["gpu:NoSchedule"] } }, ["coredns"]],
    ["a group for critical add-ons", { a: { taints: ["CriticalAddonsOnly:NoSchedule"] } }, []],
    ["a soft taint", { a: { taints: ["gpu:PreferNoSchedule"] } }, []],
  ])("with %s", (_, nodes, putOff) => {
    const designed = designOf({ nodes });
    expect(designed.putOff).toEqual(putOff);
    expect(notesOn(designed).join().includes("coredns")).toBe(putOff.length > 0);
  });

  test("one that is installed stays when its nodes go", () => {
    expect(designOf({ nodes: {} }, { keptAddons: ["coredns"] }).addons.map(({ name }) => name)).toContain("coredns");
  });
});

test("groups that share a role get one entry and one row", () => {
  const nodes = { a: { ...own, role: ROLE }, b: { ...own, role: ROLE }, c: { role: ROLE } };
  const { access } = designOf({ access: { mode: "both" }, nodes });
  expect(access.nodeEntries).toHaveLength(1);
  expect(access.awsAuth!.roles).toHaveLength(1);
});

describe("role names", () => {
  const names = (settings) => newRolesOf(designOf(settings)).map(({ name }) => name);

  test("differ between regions, even when they are shortened", () => {
    const name = "a".repeat(90);
    const both = [...names({ name }), ...names({ name, region: "eu-west-1" })];
    expect(new Set(both).size).toBe(6);
    expect(both.map((one) => one.length)).toEqual(Array(6).fill(64));
    expect(both[0]).toBe(`${"a".repeat(55)}-a9b5606d`);
  });

  test("every role gets the prefix, the path and the boundary, unless it has its own", () => {
    const [shared, special] = ["a", "b"].map((name) => `arn:aws:iam::123456789012:policy/${name}`);
    const identities = { "kube-system/aws-node": { roleName: "cni", permissionsBoundary: special } };
    const iam = { namePrefix: "corp-", path: "/eks/", permissionsBoundary: shared };
    expect(newRolesOf(designOf({ iam, identities })).map(({ name, path, boundary }) => [name, path, boundary])).toEqual(
      [
        ["corp-shop-us-west-2-cluster", "/eks/", shared],
        ["corp-shop-us-west-2-node-default", "/eks/", shared],
        ["cni", "/eks/", special],
      ],
    );
  });
});

describe("an entry for a controller's ServiceAccount", () => {
  const statements = [{ Effect: "Allow", Action: "s3:GetObject", Resource: "*" }];
  const policyOf = (entry) =>
    JSON.stringify((designOf({ identities: { "kube-system/aws-node": entry } }).identities[0]!.role as any).inline);

  test("adds to its preset", () => {
    expect(policyOf({ statements })).toMatch(/AssignPrivateIpAddresses.*s3:GetObject/);
  });

  test("or replaces it", () => {
    expect(policyOf({ statements, preset: "none" })).not.toContain("ec2:");
  });

  test("gets its role through the add-on", () => {
    const designed = designOf({ identities: { "kube-system/aws-node": { via: "pod-identity" } } });
    expect(designed.kubernetes.objects).toEqual([]);
    expect(renderRoot(designed).get("addons.tf")).toMatch(
      /pod_identity_association.*aws_eks_addon.eks-pod-identity-agent/s,
    );
    expect(designed.oidcProvider).toBeUndefined();
  });
});

describe("with no NAT, the VPC gets the endpoints that the spec needs and no others", () => {
  const base = ["ec2", "ecr.api", "ecr.dkr", "s3", "sts"];
  test.each([
    ["private nodes", {}, base],
    ["public nodes", { nodes: { a: { subnets: "public" } } }, []],
    ["no nodes", { nodes: {} }, []],
    ["Pod Identity", { identities: { "a/b": { via: "pod-identity" } } }, [...base, "eks-auth"]],
    ["EFS and EBS", { storage: { a: { type: "efs" }, b: { type: "ebs" } } }, [...base, "elasticfilesystem"]],
    ["the autoscaler on managed nodes", { autoscaler: true }, [...base, "autoscaling", "eks"]],
    ["the autoscaler on its own nodes", { autoscaler: true, nodes: { a: own } }, [...base, "autoscaling"]],
  ])("%s", (_, settings, services) => {
    const { network } = designOf({ network: { nat: "none" }, ...settings }) as any;
    expect(network.endpoints.map(({ service }) => service)).toEqual(services.toSorted());
  });
});

describe("NO_PROXY", () => {
  const network = { ...BROUGHT, serviceCidr: "172.20.0.0/16", proxy: { ...PROXY, noProxy: [".corp.example"] } };
  const lock = {
    vpc: { id: BROUGHT.vpc, cidrs: ["10.1.0.0/16", "100.64.0.0/16"], endpoints: ["ecr.dkr", "eks-auth"] },
  };

  test("exempts an AWS host only if it has an endpoint", () => {
    expect(designOf({ network }, lock).proxy!.noProxy).toEqual([
      ...[
        "localhost",
        "127.0.0.1",
        "169.254.169.254",
        "169.254.170.23",
        "10.1.0.0/16",
        "100.64.0.0/16",
        "172.20.0.0/16",
        "172.20.0.1",
      ],
      ...[".internal", ".svc", ".cluster.local", later("cluster_host")],
      ...[".dkr.ecr.us-west-2.amazonaws.com", "eks-auth.us-west-2.api.aws", ".corp.example"],
    ]);
  });

  test("leaves a public-only API to the proxy", () => {
    expect(designOf({ network, controlPlane: { endpoint: "public" } }, lock).proxy!.noProxy).not.toContain(
      later("cluster_host"),
    );
  });
});

test("a proxy's password is in no generated file", () => {
  const settings = {
    network: { proxy: { url: "http://bob:s3cret@proxy:80" } },
    storage: { a: { type: "ebs" } },
    autoscaler: true,
  };
  const designed = designOf(settings);
  const all = [...renderRoot(designed).values(), ...renderManifests(designed).values()].join();
  expect(all).toContain("var.proxy_url");
  expect(all).not.toContain("s3cret");
});

test("China has its own ARNs, principal, service names and hosts", () => {
  const designed = designOf({ region: "cn-north-1", network: { nat: "none", proxy: PROXY } });
  const all = [...renderRoot(designed).values()].join();
  expect(all).not.toContain("arn:aws:");
  for (const text of [
    '"ec2.amazonaws.com.cn"',
    '"cn.com.amazonaws.cn-north-1.sts"',
    '"com.amazonaws.cn-north-1.s3"',
    "sts.cn-north-1.amazonaws.com.cn",
  ]) {
    expect(all).toContain(text);
  }
});

test("a cluster whose name starts with sg- gets security groups that EC2 accepts", () => {
  const root = renderRoot(designOf({ name: "sg-prod", network: { nat: "none" }, storage: { files: { type: "efs" } } }));
  const names = [...[...root.values()].join().matchAll(/"aws_security_group" "\w+" \{\s+name += "(.*)"/g)];
  expect(names.map(([, name]) => name).sort()).toEqual([
    "_sg-prod.control-plane",
    "_sg-prod.efs.files",
    "_sg-prod.endpoints",
  ]);
});

test("a class is put off with its driver, and its file system is not", () => {
  const designed = designOf({ nodes: {}, storage: { files: { type: "efs", default: true } } });
  expect(designed.kubernetes).toMatchObject({ objects: [], defaultStorageClass: undefined });
  expect(designed.storage.fileSystems).toHaveLength(1);
  expect(notesOn(designed).join()).toContain("aws-efs-csi-driver with its classes");
});
