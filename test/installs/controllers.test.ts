import { describe, expect, test } from "vitest";
import { operatorPolicy } from "../../src/permissions/operator-policy.ts";
import { designOf } from "../support/examples.ts";

const ZONES = { zones: ["example.com"] };
const ALL = {
  loadBalancer: true,
  externalDns: ZONES,
  certManager: ZONES,
  externalSecrets: { secrets: ["shop/*"] },
  metricsServer: true,
};
const PROXY = { network: { proxy: { url: "http://proxy.example:3128" } } };
const OTHER_CNI = { addons: { "vpc-cni": false } };
const MIRROR = { imageMirror: "mirror.example/eks" };

const installOf = (name: string, spec: object): any =>
  designOf({ account: "111122223333", ...ALL, ...spec }).installs.find((install) => install.name === name);

test.for([
  ["certManager", "1.31", "v1.19.6"],
  ["certManager", "1.32", "v1.20.3"],
  ["certManager", "1.36", "v1.21.1"],
  ["certManager", undefined, "v1.21.1"],
  ["externalSecrets", "1.33", "0.19.2"],
  ["externalSecrets", "1.35", "2.8.0"],
])("%s on Kubernetes %s has the chart %s", ([name, kubernetes, version]) => {
  expect(installOf(name!, { kubernetes }).source.version).toBe(version);
});

test.for<[object, object]>([
  [
    { version: "3.0.0" },
    { chart: "metrics-server", repository: expect.stringContaining("github.io"), version: "3.0.0" },
  ],
  [
    { repository: "oci://own.example/a" },
    { chart: "metrics-server", repository: "oci://own.example/a", version: "3.13.1" },
  ],
  [{ chart: "oci://own.example/a" }, { chart: "oci://own.example/a", version: "3.13.1" }],
  [{ chart: "./vendored" }, { chart: "./vendored" }],
])("a controller with %j has its chart from there", ([metricsServer, address]) => {
  const { chart, repository, version } = installOf("metricsServer", { metricsServer }).source;
  expect({ chart, repository, version }).toEqual(address);
});

describe("the values of", () => {
  const proxied = expect.arrayContaining([{ name: "HTTPS_PROXY", value: PROXY.network.proxy.url }]);
  const from = (image: string) => ({ image: { repository: `mirror.example/eks/${image}` } });
  const ownAccount = (name: string) => ({ serviceAccount: { create: false, name } });

  test.for<[string, string, object, object]>([
    [
      "loadBalancer",
      "in a VPC of yours",
      { network: { vpc: "vpc-11111111", subnets: ["subnet-11111111", "subnet-22222222"] } },
      {
        clusterName: "shop",
        region: "us-west-2",
        vpcId: "vpc-11111111",
        ...ownAccount("aws-load-balancer-controller"),
      },
    ],
    ["loadBalancer", "with another CNI", OTHER_CNI, { defaultTargetType: "instance", hostNetwork: true }],
    ["certManager", "with another CNI", OTHER_CNI, { webhook: { hostNetwork: true, securePort: 10260 } }],
    ["externalSecrets", "with another CNI", OTHER_CNI, { webhook: { hostNetwork: true, port: 10261 } }],
    ["metricsServer", "with another CNI", OTHER_CNI, { hostNetwork: { enabled: true }, containerPort: 10262 }],
    ["loadBalancer", "with no internet", { network: { nat: "none" } }, { enableShield: false, enableWafv2: false }],
    ["loadBalancer", "behind a proxy", PROXY, { env: { HTTPS_PROXY: PROXY.network.proxy.url } }],
    [
      "loadBalancer",
      "under yours",
      { loadBalancer: { values: { defaultTargetType: "instance" } } },
      { defaultTargetType: "instance", clusterName: "shop" },
    ],
    [
      "externalDns",
      "for domains",
      {},
      { domainFilters: ["example.com"], txtOwnerId: "hawser-111122223333-us-west-2-shop" },
    ],
    [
      "externalDns",
      "for a zone's id, with arguments of yours",
      { externalDns: { zones: ["Z0123456789ABC"], values: { extraArgs: ["--dry-run"] } } },
      { extraArgs: ["--txt-wildcard-replacement=any-name", "--zone-id-filter=Z0123456789ABC", "--dry-run"] },
    ],
    [
      "externalDns",
      "behind a proxy, with variables of yours",
      { ...PROXY, externalDns: { ...ZONES, values: { env: [{ name: "A", value: "b" }] } } },
      { env: proxied },
    ],
    ["certManager", "with zones", {}, { crds: { enabled: true }, ...ownAccount("cert-manager") }],
    ["certManager", "behind a proxy", PROXY, { extraEnv: proxied, dns01RecursiveNameserversOnly: true }],
    ["certManager", "with a mirror", MIRROR, { acmesolver: from("quay.io/jetstack/cert-manager-acmesolver") }],
    ["externalSecrets", "behind a proxy", PROXY, { extraEnv: proxied }],
    ["externalSecrets", "with a mirror", MIRROR, { webhook: from("ghcr.io/external-secrets/external-secrets") }],
    ["metricsServer", "with a mirror", MIRROR, from("registry.k8s.io/metrics-server/metrics-server")],
  ])("%s %s", ([name, , spec, values]) => {
    expect(installOf(name, spec).source.values).toMatchObject(values);
  });

  test.for([[["*"]], [["example.com", "Z0123456789ABC"]]])("externalDns filter nothing for %j", ([zones]) => {
    expect(JSON.stringify(installOf("externalDns", { externalDns: { zones } }).source.values)).not.toMatch(/filter/i);
  });
});

test("cert-manager with no zones has no role and no issuer", () => {
  const { installs, identities } = designOf({ certManager: true });
  expect(installs.map(({ name }) => name)).toEqual(["certManager"]);
  expect(identities.map(({ name }) => name)).not.toContain("cert-manager");
});

test("the load balancer controller goes first, and the user's installs last", () => {
  const { installs } = designOf({ ...ALL, charts: { "a/web": { chart: "./web" } } });
  expect(installs.map(({ name }) => name).join(" ")).toBe(
    "loadBalancer certManager externalDns externalSecrets metricsServer certManager.issuer externalSecrets.stores a/web",
  );
});

describe("the operator's policy", () => {
  const onRoute53 = (externalDns: unknown) =>
    [operatorPolicy(designOf({ externalDns })).Statement]
      .flat()
      .filter((one) => JSON.stringify(one).includes("route53:"));

  test("may only delete records, and only under the domains of external-dns", () => {
    const writes = onRoute53(ZONES).filter(({ Action }) => String(Action).includes("Change"));
    expect(writes).toHaveLength(1);
    expect(writes[0]!.Condition).toEqual({
      "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsActions": "DELETE" },
      "ForAllValues:StringLike": {
        "route53:ChangeResourceRecordSetsNormalizedRecordNames": expect.arrayContaining([
          "example.com",
          "*.example.com",
        ]),
      },
    });
  });

  test.for([false, { ...ZONES, values: { txtOwnerId: "shared" } }, { ...ZONES, values: { policy: "upsert-only" } }])(
    "has nothing of Route 53 where no record is Hawser's to delete: %j",
    (externalDns) => expect(onRoute53(externalDns)).toEqual([]),
  );
});

test.for([
  ["loadBalancer", "nodeSelector"],
  ["externalDns", "nodeSelector"],
  ["metricsServer", "nodeSelector"],
  ["externalSecrets", "global.nodeSelector"],
])("%s, whose chart selects no system, is kept off Windows nodes", ([name, keys]) => {
  expect(installOf(name!, {}).source.values).toHaveProperty(keys!, { "kubernetes.io/os": "linux" });
});
