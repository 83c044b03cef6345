import fc from "fast-check";

// Draws valid specs, for property tests and for the soak. Every choice that depends on another is made in `assemble`.

const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
const some = <T extends object>(fields: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
  fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const upTo = <T>(count: number, keys: fc.Arbitrary<string>, value: fc.Arbitrary<T>) =>
  fc
    .uniqueArray(fc.tuple(keys, value), { maxLength: count, selector: ([key]) => key.toLowerCase() })
    .map(Object.fromEntries);

const longOrShort = (short: RegExp, long: RegExp) =>
  fc.oneof({ weight: 3, arbitrary: fc.stringMatching(short) }, fc.stringMatching(long));
const dnsLabel = longOrShort(/^[a-z0-9]{1,6}(-[a-z0-9]{1,3})?$/, /^k[a-z0-9]{50}-[a-z0-9]{9}$/);
const tagText = fc.oneof(
  fc.stringMatching(/^[A-Za-z][\w.:/=+@-]{0,12}$/),
  fc.constantFrom("Zürich", "研究 1", "true", "007"),
);
const tags = upTo(
  2,
  tagText.filter((key) => !/^aws:/i.test(key)),
  tagText,
);
const labelValue = fc.constantFrom("a", "true", "1", "on", "1.30", "");

/** Text with all that HCL, YAML, TOML, MIME and a shell treat specially. */
export const awkwardText = fc
  .array(
    fc.oneof(
      fc.constantFrom(
        "${",
        "$${",
        "%{",
        "%%{",
        "$",
        "%",
        "{",
        "}",
        '"',
        "'",
        "\\",
        "\n",
        "\r\n",
        "\t",
        " ",
        "#",
        ": ",
        "EOF",
        "~",
      ),
      fc.constantFrom("\n--hawser-boundary\n", "\n--//\n", "\n---\n", "e\u0301", "é", "😀", "\\n", "`", "$(x)"),
      fc.stringMatching(/^[ -~]{1,6}$/),
    ),
    { minLength: 1, maxLength: 12 },
  )
  .map((parts) => parts.join(""));

const group = some({
  selfManaged: fc.boolean(),
  instanceTypes: fc.constantFrom(["t3.medium"], ["m5.large", "m6i.large"], ["m7g.large", "m6g.large"], ["g5.xlarge"]),
  weighted: fc.boolean(),
  size: fc.constantFrom<unknown>(1, 0, { min: 0, max: 2 }, { min: 1, max: 3 }, { min: 1, desired: 2, max: 2 }),
  spot: fc.boolean(),
  public: fc.boolean(),
  bottlerocket: fc.boolean(),
  ownImage: fc.boolean(),
  ownRole: fc.boolean(),
  labels: upTo(2, fc.constantFrom("team", "example.com/tier", "node.kubernetes.io/lifecycle"), labelValue),
  taints: fc.subarray(["gpu=true:NoSchedule", "batch:NoExecute", "soft=1:PreferNoSchedule"], { maxLength: 1 }),
  tags,
  diskSize: fc.integer({ min: 20, max: 200 }),
  diskKey: fc.boolean(),
  ssh: fc.boolean(),
  script: awkwardText,
  monitoring: fc.boolean(),
});

const identity = some({
  via: fc.constantFrom("irsa", "pod-identity"),
  rights: fc.oneof(
    fc.record({
      preset: fc.constantFrom("external-dns", "cert-manager"),
      zones: fc.subarray(["shop.example.com", "corp.example.", "Z0123456789ABC", "*"], { minLength: 1 }),
    }),
    fc.record(
      {
        preset: fc.constant("external-secrets"),
        secrets: fc.constantFrom<unknown>("*", ["shop/*", "db"]),
        parameters: fc.constantFrom<unknown>("*", ["/shop/*", "licence"]),
      },
      { requiredKeys: ["preset", "secrets"] },
    ),
    fc.constant({ preset: "load-balancer-controller" }),
  ),
  serviceAccount: fc.constantFrom("create", "role-only"),
  statements: fc.constant([
    { Effect: "Allow", Action: "s3:GetObject", Resource: "arn:PARTITION:s3:::b/${aws:PrincipalTag/team}/*" },
  ]),
}).map(({ rights, ...rest }) => ({ ...rights, ...rest }));

const choices = fc.record({
  name: longOrShort(/^[A-Za-z0-9][\w-]{2,12}$/, /^[A-Za-z][\w-]{90}$/),
  region: fc.constantFrom("us-west-2", "us-east-1", "eu-west-1", "us-gov-west-1", "cn-northwest-1"),
  kubernetes: maybe(fc.constantFrom("1.35", "1.36")),
  tags: maybe(tags),
  vpc: fc.constantFrom("new", "new", "per-zone", "no-nat", "brought", "proxy"),
  zones: fc.constantFrom(2, undefined),
  endpoint: fc.constantFrom(undefined, "private", "public"),
  logs: fc.boolean(),
  secretsKey: fc.boolean(),
  mode: fc.constantFrom(undefined, "aws-auth", "both"),
  admin: fc.boolean(),
  iam: maybe(some({ path: fc.constant("/corp/eks/"), namePrefix: fc.constant("corp-svc-"), bounded: fc.boolean() })),
  groups: maybe(upTo(3, longOrShort(/^[A-Za-z0-9]([\w-]{0,6}[a-z])?$/, /^g[\w-]{60}z$/), group)),
  identities: upTo(
    2,
    fc.tuple(dnsLabel, dnsLabel).map((parts) => parts.join("/")),
    identity,
  ),
  storage: upTo(2, dnsLabel, fc.constantFrom("efs", "ebs")),
  autoscaler: fc.constantFrom<unknown>(undefined, undefined, true, { namespace: "scaling" }, { install: false }),
  prefixes: fc.boolean(),
});

/** EKS refuses an empty label on a managed group. */
function withValues(labels) {
  return labels && Object.fromEntries(Object.entries(labels).filter(([, value]) => value !== ""));
}

function assembleGroup(chosen, { arn, key, canBePublic }) {
  const types = chosen.instanceTypes ?? ["m6i.large"];
  const family = chosen.bottlerocket ? "bottlerocket" : "al2023";
  const imageId = `ami-0${chosen.bottlerocket ? "b" : "a"}${types[0].includes("g.") ? "1" : "0"}23456789abcdef`;
  return {
    type: chosen.selfManaged ? "self-managed" : undefined,
    instanceTypes:
      chosen.selfManaged && chosen.weighted ? types.map((type, index) => ({ type, weight: index + 1 })) : types,
    size: chosen.size ?? 1,
    spot: chosen.spot,
    subnets: chosen.public && canBePublic ? "public" : undefined,
    image: chosen.ownImage ? { family, id: imageId } : family,
    role: chosen.ownRole ? arn("role/teams/worker") : undefined,
    labels: chosen.selfManaged ? chosen.labels : withValues(chosen.labels),
    taints: chosen.taints,
    tags: chosen.tags,
    disk: { size: chosen.diskSize, key: chosen.diskKey ? key : undefined },
    ...(chosen.ssh && { sshKey: "ops", sshFrom: ["10.0.0.0/8"] }),
    monitoring: chosen.monitoring,
    ...(!chosen.bottlerocket && { preBootstrap: chosen.script, postBootstrap: chosen.script }),
  };
}

function assemble(chosen) {
  const partition = chosen.region.startsWith("cn-") ? "aws-cn" : chosen.region.includes("-gov-") ? "aws-us-gov" : "aws";
  const arn = (resource: string) => `arn:${partition}:iam::123456789012:${resource}`;
  const key = `arn:${partition}:kms:${chosen.region}:123456789012:key/11111111-2222-3333-4444-555555555555`;
  const brought = { vpc: "vpc-0123456789abcdef0", subnets: ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2"] };
  const network = {
    new: { zones: chosen.zones },
    "per-zone": { zones: 2, nat: "per-zone" },
    "no-nat": { zones: 2, nat: "none" },
    brought,
    proxy: { ...brought, proxy: { url: "http://proxy.corp.example:8080" } },
  }[chosen.vpc];
  const canBePublic = !network.vpc;
  const groups =
    chosen.groups &&
    Object.entries(chosen.groups).map(([name, one]) => [name, assembleGroup(one, { arn, key, canBePublic })]);
  const { bounded, ...iam } = chosen.iam ?? {};
  const spec = {
    name: chosen.name,
    region: chosen.region,
    kubernetes: chosen.kubernetes,
    tags: chosen.tags,
    network,
    iam: { ...iam, permissionsBoundary: bounded ? arn("policy/boundary") : undefined },
    controlPlane: {
      // Nodes with no way out need the private endpoint.
      endpoint: chosen.endpoint === "public" && ["no-nat", "proxy"].includes(chosen.vpc) ? undefined : chosen.endpoint,
      logs: chosen.logs ? {} : undefined,
      secretsKey: chosen.secretsKey,
    },
    access: { mode: chosen.mode, admins: chosen.admin ? [arn("role/teams/admin"), arn("user/bot")] : undefined },
    nodes: groups && Object.fromEntries(groups),
    identities: chosen.identities,
    storage: Object.fromEntries(
      Object.entries(chosen.storage).map(([name, type], index) => [name, { type, default: index === 0 }]),
    ),
    // The upstream image is not in ECR, and the autoscaler's tag has room for a name of about 100 characters.
    autoscaler: chosen.vpc === "no-nat" ? undefined : chosen.autoscaler,
    addons: chosen.prefixes ? { "vpc-cni": { config: { env: { ENABLE_PREFIX_DELEGATION: true } } } } : undefined,
  };
  return JSON.parse(JSON.stringify(spec).replaceAll("arn:PARTITION:", `arn:${partition}:`));
}

export const arbitrarySpec = choices.map(assemble);
