import { describe, expect, it } from "vitest";
import { itemsOf, Unknown, unknown } from "../../src/facts/index.ts";
import { readPod } from "../../src/readers/kubernetes-pods.ts";
import { factsOfLiveCluster } from "../../src/readers/live/index.ts";
import { awsError, describedCluster, fakeAws, type Handlers, ISSUER, page, roleArn } from "./fake-account.ts";

const cluster = await describedCluster();
const names = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const encoded = (text: string) => Buffer.from(text).toString("base64");
const refuse = (code: string) => () => {
  throw awsError(code);
};

async function read(handlers: Handlers) {
  const account = fakeAws({
    describeCluster: () => ({ cluster }),
    describeVpcs: () => ({ Vpcs: [{ CidrBlock: "10.0.0.0/16" }] }),
    describeSubnets: () => ({ Subnets: [{ SubnetId: "subnet-1" }] }),
    getRole: ({ RoleName }) => ({ Role: { Arn: roleArn(RoleName) } }),
    ...handlers,
  });
  return { ...account, ...(await factsOfLiveCluster(account.aws, "shop")) };
}

function fleet(groups: number, identities: number): Handlers {
  return {
    listNodegroups: ({ nextToken }) => {
      const { items, next } = page(names("group", groups), nextToken);
      return { nodegroups: items, nextToken: next };
    },
    describeNodegroup: ({ nodegroupName: name }) => ({
      nodegroup: { nodegroupName: name, nodeRole: roleArn(name), launchTemplate: { id: name, version: "1" } },
    }),
    describeLaunchTemplateVersions: () => ({ LaunchTemplateVersions: [{ LaunchTemplateData: {} }] }),
    listPodIdentityAssociations: ({ nextToken }) => {
      const { items, next } = page(names("app", identities), nextToken);
      const associations = items.map((name) => ({ associationId: name, namespace: "shop", serviceAccount: name }));
      return { associations, nextToken: next };
    },
    describePodIdentityAssociation: ({ associationId }) => ({ association: { roleArn: roleArn(associationId) } }),
    listAttachedRolePolicies: () => ({ AttachedPolicies: [{ PolicyArn: "arn:aws:iam::aws:policy/Shared" }] }),
  };
}

// These run together, since each waits while the API server is retried.
describe.concurrent("a large cluster", () => {
  it("is read whole, across pages, in calls that grow linearly and few at once", async () => {
    const [empty, half, full] = [await read(fleet(0, 0)), await read(fleet(50, 250)), await read(fleet(100, 500))];
    expect(full.facts.nodeGroups?.items).toHaveLength(100);
    expect(full.facts.podIdentities?.items).toHaveLength(500);
    expect(full.facts.roles?.items).toHaveLength(601);
    expect(full.calls.length - half.calls.length).toBeLessThanOrEqual(half.calls.length - empty.calls.length + 2);
    expect(full.calls.filter((call) => call === "getPolicy")).toHaveLength(1);
    expect(full.running.most).toBeLessThanOrEqual(32);
  });

  it("has the same roles from the account's details as from a call for each, which it falls back on", async () => {
    const PolicyDocument = encodeURIComponent('{"Statement":{"Effect":"Allow","Action":"s3:*","Resource":"*"}}');
    const described = (name: string) => ({
      Arn: roleArn(name),
      AssumeRolePolicyDocument: PolicyDocument,
      PermissionsBoundary: { PermissionsBoundaryArn: "arn:aws:iam::aws:policy/Boundary" },
    });
    const details = names("app", 40).map((name) => ({
      ...described(name),
      AttachedManagedPolicies: [{ PolicyArn: "arn:aws:iam::aws:policy/Shared" }],
      RolePolicyList: [{ PolicyName: "own", PolicyDocument }],
    }));
    const account: Handlers = {
      ...fleet(0, 40),
      listRoles: () => ({ Roles: details }),
      getRole: ({ RoleName }) => ({ Role: described(RoleName) }),
      listRolePolicies: () => ({ PolicyNames: ["own"] }),
      getRolePolicy: () => ({ PolicyDocument }),
    };
    const [inBulk, oneByOne] = await Promise.all([
      read({ ...account, getAccountAuthorizationDetails: () => ({ RoleDetailList: details }) }),
      read({ ...account, getAccountAuthorizationDetails: refuse("AccessDenied") }),
    ]);
    expect([inBulk, oneByOne].map(({ calls }) => calls.filter((call) => call === "getRole").length)).toEqual([1, 41]);
    expect(inBulk.facts.roles).toEqual(oneByOne.facts.roles);
    expect(oneByOne.unseen.join()).not.toContain("iam:");
  });
});

describe.concurrent("what cannot be read", () => {
  it.each([
    ["listNodegroups", "eks:ListNodegroups", "nodeGroups"],
    ["describeAutoScalingGroups", "autoscaling:DescribeAutoScalingGroups", "nodeGroups"],
    ["listAccessEntries", "eks:ListAccessEntries", "accessEntries"],
    ["listAddons", "eks:ListAddons", "addons"],
    ["describeSecurityGroups", "ec2:DescribeSecurityGroups", "securityGroups"],
    ["describeRouteTables", "ec2:DescribeRouteTables", "routeTables"],
    ["getOpenIDConnectProvider", "iam:GetOpenIDConnectProvider", "oidcProviders"],
    ["listRoles", "iam:ListRoles", "roles"],
  ] as const)("a denied %s is unreadable, not absent", async (method, action, listing) => {
    const { facts, unseen } = await read({ [method]: refuse("AccessDenied") });
    const reason = `Your credentials may not call ${action}.`;
    expect(facts[listing]?.complete).toEqual(unknown(reason));
    expect(unseen).toContain(reason);
  });

  it("tells a role that may not be read from one that does not exist", async () => {
    const [denied] = itemsOf((await read({ getRole: refuse("AccessDenied") })).facts.roles);
    const [deleted] = itemsOf((await read({ getRole: refuse("NoSuchEntityException") })).facts.roles);
    expect([denied?.missing, deleted?.missing]).toEqual([undefined, true]);
    expect(denied?.trust).toBeInstanceOf(Unknown);
  });

  it("never takes this account's role for its namesake in another", async () => {
    const foreign = { ...cluster, roleArn: "arn:aws:iam::999999999999:role/cluster" };
    const { facts, calls } = await read({ describeCluster: () => ({ cluster: foreign }) });
    expect(calls).not.toContain("getRole");
    expect(facts.roles?.items[0]?.trust).toEqual(unknown(`${foreign.roleArn} belongs to another account.`));
  });

  it("gives one reason for all of Kubernetes when the API server is out of reach", async () => {
    const { facts, unseen } = await read({});
    expect(unseen).toEqual([expect.stringContaining("Cannot reach the API server of cluster shop")]);
    expect(facts.awsAuth?.complete).toEqual(unknown(unseen[0] ?? ""));
    expect(facts.subnets?.complete).toBe(true);
  });

  it("does not call the endpoints of a shared VPC complete", async () => {
    const { facts } = await read({ describeVpcs: () => ({ Vpcs: [{ OwnerId: "999999999999" }] }) });
    expect(facts.vpcs?.items[0]?.endpoints?.complete).toBeInstanceOf(Unknown);
  });

  it("names the account's clusters when there is none of that name", async () => {
    const handlers = {
      describeCluster: refuse("ResourceNotFoundException"),
      listClusters: () => ({ clusters: ["shop2"] }),
    };
    await expect(read(handlers)).rejects.toThrow("has no cluster shop in us-west-2. It has shop2.");
  });
});

describe.concurrent("what belongs to the cluster", () => {
  it("finds self-managed groups by tag or by user data, and only in its VPC", async () => {
    const group = (name: string, subnet: string, Tags: object[] = []) => ({
      AutoScalingGroupName: name,
      VPCZoneIdentifier: subnet,
      LaunchTemplate: { LaunchTemplateId: name },
      Tags,
    });
    const tag = { Key: "kubernetes.io/cluster/shop", Value: "owned" };
    const { facts } = await read({
      describeAutoScalingGroups: () => ({
        AutoScalingGroups: [
          group("tagged", "subnet-1", [tag]),
          group("untagged", "subnet-1"),
          group("bastion", "subnet-1"),
          group("elsewhere", "subnet-9", [tag]),
          group("managed", "subnet-1", [tag, { Key: "eks:nodegroup-name" }]),
        ],
      }),
      describeLaunchTemplateVersions: ({ LaunchTemplateId }) => {
        const UserData = encoded(`#!/bin/bash\n${LaunchTemplateId === "untagged" ? "/etc/eks/bootstrap.sh shop" : ""}`);
        return { LaunchTemplateVersions: [{ LaunchTemplateData: { UserData } }] };
      },
    });
    expect(itemsOf(facts.nodeGroups).map(({ name }) => name)).toEqual(["tagged", "untagged"]);
  });

  it("takes in a role that trusts its issuer though nothing uses it", async () => {
    const trusting = (name: string, issuer: string) => {
      const Principal = { Federated: `arn:aws:iam::123456789012:oidc-provider/${issuer}` };
      const Statement = { Effect: "Allow", Principal, Action: "sts:AssumeRoleWithWebIdentity" };
      return { Arn: roleArn(name), AssumeRolePolicyDocument: encodeURIComponent(JSON.stringify({ Statement })) };
    };
    const { facts } = await read({
      listRoles: () => ({ Roles: [trusting("ours", ISSUER), trusting("theirs", "other")] }),
    });
    expect(itemsOf(facts.roles).map(({ id }) => id)).toEqual([roleArn("ours"), roleArn("cluster")]);
  });

  it("gives a disk that names no key the account's default one", async () => {
    const key = "arn:aws:kms:us-west-2:123456789012:key/default";
    const { facts } = await read({
      ...fleet(1, 0),
      getEbsEncryptionByDefault: () => ({ EbsEncryptionByDefault: true }),
      getEbsDefaultKmsKeyId: () => ({ KmsKeyId: key }),
    });
    expect(facts.nodeGroups?.items[0]?.volumeKeys).toEqual([{ key }]);
  });

  it("gives a subnet with no table of its own the main one, and tells each kind of route", async () => {
    const Routes = [
      { DestinationCidrBlock: "10.0.0.0/16", GatewayId: "local" },
      { DestinationCidrBlock: "0.0.0.0/0", TransitGatewayId: "tgw-1" },
      { DestinationCidrBlock: "0.0.0.0/1", GatewayId: "vpce-firewall" },
      { DestinationPrefixListId: "pl-s3", GatewayId: "vpce-s3" },
      { DestinationIpv6CidrBlock: "::/0", EgressOnlyInternetGatewayId: "eigw-1" },
      { DestinationCidrBlock: "1.0.0.0/8", NatGatewayId: "nat-1", State: "blackhole" },
    ];
    const { facts } = await read({
      describeRouteTables: () => ({
        RouteTables: [{ RouteTableId: "rtb-main", Associations: [{ Main: true }], Routes }],
      }),
    });
    expect(facts.subnets?.items[0]?.routeTable).toBe("rtb-main");
    const kinds = facts.routeTables?.items[0]?.routes.items.map(({ via }) => via);
    expect(kinds).toEqual(["transit", "transit", "gateway-endpoint", "egress-only", "blackhole"]);
  });
});

it.each([
  ["0/2 nodes are available: 2 Too many pods. preemption: 0/2 nodes are available", "Too many pods"],
  ["0/3 nodes are available: 1 Insufficient memory, 2 node(s) had untolerated taint(s).", "Insufficient memory"],
  ["0/1 nodes are available: 1 node(s) had untolerated taint(s).", undefined],
])("reads a pod's shortage from %j", (message, shortage) => {
  const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }];
  expect(readPod({ status: { conditions } }, "kube-system").shortage).toBe(shortage);
});
