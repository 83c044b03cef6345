// The spec and the constructs are two front ends to one cluster. Both are read into facts and compared there.

import type { Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as kms from "aws-cdk-lib/aws-kms";
import { describe, expect, it } from "vitest";
import {
  Autoscaler,
  CertManager,
  EbsStorage,
  EfsStorage,
  ExternalDns,
  ExternalSecrets,
  FargateProfile,
  Karpenter,
  LoadBalancerController,
  Manifest,
  MetricsServer,
  Nodes,
  ServiceAccount,
} from "../../src/cdk/index.ts";
import { design } from "../../src/design/design.ts";
import { namespaceObjects } from "../../src/eks/service-accounts.ts";
import { factsOfDesign } from "../../src/readers/design/index.ts";
import { sourceOfObject } from "../../src/spec/object-source.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { chainBetween, isChart, objectsOf } from "../../src/values/install.ts";
import { fillPlaceholders } from "../../src/values/placeholder.ts";
import { ADMIN, ENV, flattened, importedVpc, layerIn, scenario, statesIn, synthesize, types } from "./scenario.ts";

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

const SETTINGS = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "settings", namespace: "shop" },
  data: { a: "b" },
};
const POOL = { spot: true, labels: { team: "ml" }, taints: ["gpu=true:NoSchedule"], limits: { cpu: 64 }, weight: 10 };
const RELEASE = "1.36.1-20261210";
const STOCK_IMAGE = "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id";
const AUTO_MODE = { pools: { batch: POOL } };

const SCENARIOS = {
  "the platform": {
    spec: {
      nodes: {
        system: { repair: true },
        windows: { type: "self-managed", image: "windows-2022", preBootstrap: "dir" },
      },
      fargate: { batch: { selectors: [{ namespace: "external-dns" }] } },
      karpenter: { pools: { general: {}, gpu: { ...POOL, disk: { key: KEY }, preBootstrap: "echo before" } } },
      loadBalancer: true,
      externalDns: { zones: ZONES },
      certManager: { zones: ZONES, email: "ops@example.com" },
      externalSecrets: { secrets: ["shop/*"], values: { replicaCount: 2 } },
      metricsServer: true,
      manifests: { settings: { objects: [SETTINGS] } },
    },
    cluster: {},
    // In the worst order.
    declare: (stack: Stack, cluster) => {
      const kubectlLayer = layerIn(stack);
      new Manifest(stack, "settings", { cluster, objects: [SETTINGS] });
      new MetricsServer(stack, "Metrics", { cluster, kubectlLayer });
      new ExternalSecrets(stack, "Secrets", { cluster, secrets: ["shop/*"], values: { replicaCount: 2 } });
      new CertManager(stack, "Certificates", { cluster, zones: ZONES, email: "ops@example.com" });
      new ExternalDns(stack, "Dns", { cluster, zones: ZONES });
      new LoadBalancerController(stack, "Balancers", { cluster });
      const gpu = { ...POOL, disk: { key: kms.Key.fromKeyArn(stack, "Key", KEY) }, preBootstrap: "echo before" };
      const pools = { general: { release: RELEASE }, gpu: { ...gpu, release: RELEASE } };
      new Nodes(stack, "system", { cluster, type: "managed", repair: true });
      new Karpenter(stack, "Karpenter", { cluster, pools });
      new FargateProfile(stack, "batch", { cluster, selectors: [{ namespace: "external-dns" }] });
      new Nodes(stack, "windows", { cluster, imageFamily: "windows-2022", preBootstrap: "dir" });
    },
  },
  "Auto Mode beside other nodes, in IPv6": {
    spec: {
      network: { ...NETWORK, serviceCidr: undefined, ipFamily: "ipv6" },
      autoMode: AUTO_MODE,
      nodes: { own: { type: "self-managed", image: "bottlerocket", maxPods: 110 } },
      storage: { gp3: { type: "ebs", driver: "auto-mode" } },
    },
    cluster: { ipFamily: "ipv6", autoMode: AUTO_MODE },
    declare: (stack: Stack, cluster) => {
      new Nodes(stack, "own", { cluster, imageFamily: "bottlerocket" });
      new EbsStorage(stack, "Ebs", { cluster, className: "gp3" });
    },
  },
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
/** What each front end names in its own way. */
const NAMED =
  /oidc\.eks\.[\w.-]+\/id\/«[^»]*»|«[^»]*»|demo-karpenter(?=")|demo[\w.-]*(karpenter-nodes|auto-mode-pools)[\w.-]*/g;
const blurred = (value: unknown) => JSON.stringify(value).replace(NAMED, "?");

const namespacesIn = (objects) => namespaceObjects(objects.flatMap(({ metadata }) => metadata.namespace ?? []));

const groupsOf = (facts) => facts.nodeGroups.items.toSorted((a, b) => a.name.localeCompare(b.name));

/** Each role by what uses it, since the two front ends name roles differently. */
function rolesByUse(facts): Map<string, any> {
  const uses = [
    ["cluster", facts.cluster.role],
    ...groupsOf(facts).map(({ role }, index) => [`nodes ${index}`, role]),
    ...facts.fargateProfiles.items.map(({ role }) => ["fargate", role]),
    ...facts.roles.items.flatMap(({ id }) =>
      /karpenter-nodes|KarpenterNodesRole/.test(id) ? [["karpenter", id]] : [],
    ),
    ...facts.roles.items.flatMap(({ id }) => (/auto-mode-pools|AutoModePoolsRole/.test(id) ? [["pools", id]] : [])),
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
  const compared = [...entries, ...rows].filter(
    ([arn]) => !/Handler(Service)?Role/.test(arn) && !managed.includes(arn),
  );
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
  const designed = design(parsed.spec, {
    vpc: VPC,
    images: { [STOCK_IMAGE]: { id: "ami-0123456789abcdef0", release: RELEASE } },
  });
  const fromSpec = factsOfDesign(designed, { locate: parsed.locate });

  const made = scenario((stack: Stack) => ({ ...cluster, vpc: importedVpc(stack) }));
  declare(made.data, made.cluster);
  const result = synthesize(made.app);
  const fromCdk = result.facts();
  const fromDesign = <T>(value: T) => fillPlaceholders(value, () => "?");

  it.each([
    ["let in the same principals", principalsOf, "admin"],
    ["have roles that trust the same callers", trustOf, "system:serviceaccount:kube-system:aws-node"],
    ["allow the same actions", actionsOf, "ec2:Assign"],
    ["open the same ports", portsOf, "the cluster's group"],
  ])("%s", (_, summarize, landmark) => {
    expect(summarize(fromCdk)).toEqual(summarize(fromSpec));
    expect(summarize(fromCdk).join()).toContain(landmark);
  });

  it("write the same user data, byte for byte", () => {
    const written = result.properties("Data", "AWS::EC2::LaunchTemplate").map(
      ({ LaunchTemplateData: { UserData } }) =>
        // In IPv6 the address of DNS is the range's own, with an "a" after it.
        UserData && flattened(UserData).replace('"?a"', '"?"'),
    );
    expect(written).toEqual(designed.groups.map(({ userData }) => fromDesign(userData)));
    expect(written.join()).toContain("demo");
  });

  it("apply the same objects and patches", () => {
    const lines = (states) =>
      distinct(
        states
          // The function makes the namespaces of a set.
          .flatMap(({ objects, patches = [], install }) => [
            ...objects,
            ...patches,
            ...(install ? namespacesIn(objects) : []),
          ])
          .map((each) => blurred(each).replace(/arn:aws:iam::[^"]*/g, "?")),
      );
    expect(lines([...statesIn(result, "Control"), ...statesIn(result, "Data")])).toEqual(
      lines(fromDesign([designed.kubernetes, { objects: designed.installs.flatMap(objectsOf) }])),
    );
  });

  it("configure the same add-ons", () => {
    const made = ["Control", "Data"].flatMap((stack) => result.properties(stack, "AWS::EKS::Addon"));
    const configOf = ({ ConfigurationValues: values }) => values && JSON.parse(flattened(values));
    expect(Object.fromEntries(made.map((addon) => [addon.AddonName, configOf(addon)]))).toEqual(
      fromDesign(Object.fromEntries(designed.addons.map(({ name, config }) => [name, config]))),
    );
  });

  const charts = designed.installs.filter(isChart);
  if (charts.length === 0) return;
  const releases = result.resources("Data", "Custom::AWSCDK-EKS-HelmChart");

  it("install the same charts, with the same values", () => {
    const made = releases
      .map(({ Properties: { Release, Namespace, Repository, Chart, Version, Values } }) =>
        blurred([
          Release,
          Namespace,
          Repository.replace(new RegExp(`(?<=^oci:.*)/${Chart}$`), ""),
          Chart,
          Version,
          JSON.parse(flattened(Values)),
        ]),
      )
      // The spec applies a chart's CRDs itself.
      .filter((line) => !line.includes("karpenter-crd"));
    const wanted = charts.map(({ namespace, source: { release, repository, chart, version, values } }) =>
      blurred(fromDesign([release, namespace, repository, chart, version, values])),
    );
    expect(made.sort()).toEqual(wanted.sort());
    expect(made).toHaveLength(6);
  });

  // CloudFormation deletes in the reverse of this order.
  describe("order", () => {
    const resources = Object.entries<any>(result.template("Data").Resources);
    const graph = resources.map(([name, resource]) => ({
      name,
      after: resources.map(([id]) => id).filter((id) => JSON.stringify(resource).includes(`"${id}"`)),
    }));
    const follows = (late: string, early: string) => chainBetween(graph, late, early) !== undefined;
    const idOf = (install): string =>
      isChart(install)
        ? releases.find(({ Properties }) => Properties.Release === install.source.release).id
        : result
            .resources("Data", "Custom::HawserObjects")
            .find(({ Properties }) => flattened(Properties.State).includes(`"kind":"${objectsOf(install)[0]!.kind}"`))
            .id;

    it("each install after all that the spec's comes after", () => {
      const pairs = designed.installs.flatMap((install) =>
        designed.installs.filter(({ name }) => install.after.includes(name)).map((other) => [install, other] as const),
      );
      expect(pairs.length).toBeGreaterThan(20);
      expect(
        pairs.filter(([late, early]) => !follows(idOf(late), idOf(early))).map((pair) => pair.map(({ name }) => name)),
      ).toEqual([]);
    });

    it("each chart after the nodes and its own role, and Karpenter after all that its nodes need", () => {
      const lacking = (chart, pattern: RegExp) => {
        const ids = resources.map(([id]) => id).filter((id) => pattern.test(id));
        return ids.length > 0 ? ids.filter((id) => !follows(idOf(chart), id)) : [`nothing like ${pattern}`];
      };
      for (const chart of charts) {
        const own = chart.name === "metricsServer" ? "" : `|^${chart.name}Account`;
        expect(lacking(chart, new RegExp(`^systemManagedGroup|KubectlEntry${own}`, "i"))).toEqual([]);
      }
      expect(lacking(charts[0], /^Karpenter(Nodes|Interruptions|Crds|SpotRole)/)).toEqual([]);
    });
  });

  it("draw no finding", () => expect(result.findings()).toEqual([]));
});
