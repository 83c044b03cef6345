// The spec and the constructs are two front ends to one cluster. Both are read into facts and compared there.

import type { Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as kms from "aws-cdk-lib/aws-kms";
import { describe, expect, it } from "vitest";
import { Autoscaler, EbsStorage, EfsStorage, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { design } from "../../src/design/design.ts";
import { factsOfDesign } from "../../src/readers/design/index.ts";
import { sourceOfObject } from "../../src/spec/object-source.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { objectsOf } from "../../src/values/install.ts";
import { fillPlaceholders } from "../../src/values/placeholder.ts";
import { ADMIN, ENV, flattened, importedVpc, scenario, statesIn, synthesize, types } from "./scenario.ts";

const KEY = "arn:aws:kms:us-west-2:123456789012:key/11111111-2222-3333-4444-555555555555";
const READ = { Effect: "Allow", Action: "s3:GetObject", Resource: "arn:aws:s3:::receipts/*" };
const PROXY = { url: "http://proxy.corp.example:8080", noProxy: [".corp.example"] };
const VPC = { id: "vpc-0123456789abcdef0", cidrs: ["10.20.0.0/16"], endpoints: ["ecr.api", "s3"] };
const NETWORK = {
  vpc: VPC.id,
  subnets: ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2"],
  serviceCidr: "172.20.0.0/16",
};

const ZONES = ["shop.example.com", "Z0123456789ABC"];

const SCENARIOS = {
  "entries, identities and storage": {
    spec: {
      nodes: { system: {}, workers: { type: "self-managed", labels: { team: "shop" } } },
      identities: {
        "shop/checkout": { statements: [READ] },
        "dns/external-dns": { via: "pod-identity", preset: "external-dns", zones: ZONES },
      },
      storage: { efs: { type: "efs", default: true }, gp3: { type: "ebs", key: KEY } },
      autoscaler: true,
    },
    cluster: {},
    declare: (stack: Stack, cluster) => {
      new Nodes(stack, "system", { cluster, type: "managed" });
      new Nodes(stack, "workers", { cluster, labels: { team: "shop" } });
      new ServiceAccount(stack, "Checkout", { cluster, namespace: "shop", name: "checkout" }).role.addToPrincipalPolicy(
        iam.PolicyStatement.fromJson(READ),
      );
      new ServiceAccount(stack, "Dns", {
        cluster,
        namespace: "dns",
        name: "external-dns",
        via: "pod-identity",
        preset: "external-dns",
        zones: ZONES,
      });
      new EfsStorage(stack, "Efs", { cluster, className: "efs", default: true });
      new EbsStorage(stack, "Ebs", { cluster, className: "gp3", key: kms.Key.fromKeyArn(stack, "Key", KEY) });
      new Autoscaler(stack, "Autoscaler", { cluster });
    },
  },
  "aws-auth, Bottlerocket and scripts": {
    spec: {
      access: { mode: "aws-auth", admins: [ADMIN] },
      nodes: {
        arm: { type: "self-managed", instanceTypes: ["m7g.large"], image: "bottlerocket", maxPods: 50 },
        gpu: {
          type: "self-managed",
          instanceTypes: ["g5.xlarge"],
          taints: ["gpu=true:NoSchedule"],
          preBootstrap: "echo before",
          postBootstrap: "echo after",
        },
      },
    },
    cluster: { accessMode: "aws-auth" },
    declare: (stack: Stack, cluster) => {
      new Nodes(stack, "arm", { cluster, instanceTypes: types("m7g.large"), imageFamily: "bottlerocket", maxPods: 50 });
      new Nodes(stack, "gpu", {
        cluster,
        instanceTypes: types("g5.xlarge"),
        taints: ["gpu=true:NoSchedule"],
        preBootstrap: "echo before",
        postBootstrap: "echo after",
      });
    },
  },
  "a proxy and a private endpoint": {
    spec: {
      network: { ...NETWORK, proxy: PROXY },
      controlPlane: { endpoint: "private", allowFrom: ["10.0.0.0/8"] },
      access: { mode: "both", admins: [ADMIN] },
      nodes: { mixed: { type: "self-managed" }, system: {} },
      storage: { efs: { type: "efs" }, gp3: { type: "ebs" } },
      autoscaler: { namespace: "scaling" },
    },
    cluster: { endpoint: "private", accessMode: "both", proxy: { ...PROXY, vpcEndpoints: VPC.endpoints } },
    declare: (stack: Stack, cluster) => {
      cluster.connections.allowDefaultPortFrom(ec2.Peer.ipv4("10.0.0.0/8"));
      new Nodes(stack, "mixed", { cluster });
      new Nodes(stack, "system", { cluster, type: "managed" });
      new EfsStorage(stack, "Efs", { cluster, className: "efs" });
      new EbsStorage(stack, "Ebs", { cluster, className: "gp3" });
      new Autoscaler(stack, "Autoscaler", { cluster, namespace: "scaling" });
    },
  },
};

const distinct = (lines: string[]) => [...new Set(lines)].sort();
const blurred = (value: unknown) => JSON.stringify(value).replace(/oidc\.eks\.[\w.-]+\/id\/«[^»]*»|«[^»]*»/g, "?");

const groupsOf = (facts) => facts.nodeGroups.items.toSorted((a, b) => a.name.localeCompare(b.name));

/** Each role by what uses it, since the two front ends name roles differently. */
function rolesByUse(facts): Map<string, any> {
  const uses = [
    ["cluster", facts.cluster.role],
    ...groupsOf(facts).map(({ role }, index) => [`nodes ${index}`, role]),
    ...facts.addons.items.map(({ name, role }) => [name, role]),
    ...facts.serviceAccounts.items.map(({ id, role }) => [id, role]),
    ...facts.podIdentities.items.map(({ serviceAccount, role }) => [`association ${serviceAccount}`, role]),
  ];
  return new Map(
    uses.filter(([, arn]) => arn).map(([use, arn]) => [use, facts.roles.items.find(({ id }) => id === arn)]),
  );
}

/** One line for each action on each resource, since the CDK merges statements. */
const grantsIn = (statements) =>
  statements.flatMap(({ Effect, Action, Resource = "", Principal, Condition }) =>
    [Action]
      .flat()
      .flatMap((action) =>
        [Resource]
          .flat()
          .map((resource) =>
            blurred([Effect, action, resource, Principal && Object.entries(Principal).flat(2), Condition]),
          ),
      ),
  );

const perRole = (facts, read: (role) => string[]) =>
  distinct([...rolesByUse(facts)].flatMap(([use, role]) => read(role).map((line) => `${use} ${line}`)));
const trustOf = (facts) => perRole(facts, ({ trust }) => grantsIn(trust.Statement));
const actionsOf = (facts) =>
  perRole(facts, ({ policies }) =>
    policies.items.flatMap(({ name, document }) => (document ? grantsIn(document.Statement) : name)),
  );

/** Who gets into the cluster, and as what. The CDK's function is one more, and EKS itself admits managed nodes. */
function principalsOf(facts) {
  const uses = new Map([...rolesByUse(facts)].map(([use, role]) => [role.id, use]));
  const managed = facts.nodeGroups.items.filter(({ type }) => type === "managed").map(({ role }) => role);
  const entries = facts.accessEntries.items.map(({ principal, type, policies }) => [
    principal,
    type,
    policies.items.map(({ name }) => name.split("/").at(-1)),
  ]);
  const rows = facts.awsAuth.items
    .flatMap(({ mapRoles }) => mapRoles.rows)
    .map(({ arn, username, groups }) => [arn, username, groups]);
  const compared = [...entries, ...rows].filter(([arn]) => !arn.includes("HandlerRole") && !managed.includes(arn));
  return distinct(compared.map(([arn, ...rest]) => JSON.stringify([uses.get(arn) ?? arn, ...rest])));
}

/** What each party admits, and from whom. */
function portsOf(facts) {
  const { clusterSecurityGroup, securityGroups } = facts.cluster;
  const parties = [
    ["control plane", [clusterSecurityGroup, ...securityGroups]],
    ...groupsOf(facts).map((group, index) => [`nodes ${index}`, group.securityGroups]),
    ...facts.fileSystems.items.flatMap(({ mountTargets }) =>
      mountTargets.items.map((target) => ["efs", target.securityGroups]),
    ),
  ];
  const rulesOf = (id: string) => facts.securityGroups.items.find((group) => group.id === id).ingress.items;
  const named = (peer) => peer.cidr ?? (peer.group === clusterSecurityGroup ? "the cluster's group" : peer.group);
  return distinct(
    parties.flatMap(([party, ids]) =>
      ids.flatMap(rulesOf).map(({ protocol, ports, peer }) => JSON.stringify([party, protocol, ports, named(peer)])),
    ),
  );
}

describe.each(Object.entries(SCENARIOS))("the spec and the constructs, with %s,", (_, { spec, cluster, declare }) => {
  const base = { name: "demo", ...ENV, kubernetes: "1.36", network: NETWORK, access: { admins: [ADMIN] } };
  const parsed = parseSpec(sourceOfObject({ ...base, ...spec }));
  const designed = design(parsed.spec, { vpc: VPC });
  const fromSpec = factsOfDesign(designed, { locate: parsed.locate });

  const made = scenario((stack: Stack) => ({ ...cluster, vpc: importedVpc(stack) }));
  declare(made.data, made.cluster);
  const result = synthesize(made.app);
  const fromCdk = result.facts();
  const fromDesign = <T>(value: T) => fillPlaceholders(value, () => "?");

  it.each([
    ["let in the same principals", principalsOf, "admin"],
    ["have roles that trust the same callers", trustOf, "system:serviceaccount:kube-system:aws-node"],
    ["allow the same actions", actionsOf, "ec2:AssignPrivateIpAddresses"],
    ["open the same ports", portsOf, "the cluster's group"],
  ])("%s", (_, summarize, landmark) => {
    expect(summarize(fromCdk)).toEqual(summarize(fromSpec));
    expect(summarize(fromCdk).join()).toContain(landmark);
  });

  it("write the same user data, byte for byte", () => {
    const written = result
      .properties("Data", "AWS::EC2::LaunchTemplate")
      .map(({ LaunchTemplateData: { UserData } }) => UserData && flattened(UserData));
    expect(written).toEqual(designed.groups.map(({ userData }) => fromDesign(userData)));
    expect(written.join()).toContain("demo");
  });

  it("apply the same objects and patches", () => {
    const lines = (states) =>
      distinct(
        states
          .flatMap(({ objects, patches = [] }) => [...objects, ...patches])
          .map((each) => JSON.stringify(each).replace(/arn:aws:iam::[^"]*/g, "?")),
      );
    expect(lines([...statesIn(result, "Control"), ...statesIn(result, "Data")])).toEqual(
      lines(fromDesign([designed.kubernetes, { objects: designed.installs.flatMap(objectsOf) }])),
    );
  });
});
