// Damaged input. A parser may refuse it in its own words, and must never crash.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { parsePrincipal } from "../src/auth/principals.ts";
import { runChecks } from "../src/checks/index.ts";
import { parseMessage } from "../src/clients/engine/messages.ts";
import { manifestWithout, partsOf } from "../src/clients/helm/manifest.ts";
import { proxyFor } from "../src/clients/http/proxy.ts";
import { parsePauseRecord } from "../src/deploy/pause/record.ts";
import { openSource } from "../src/doctor/source-files.ts";
import { formatTaint, parseTaint } from "../src/eks/labels.ts";
import { al2023UserData } from "../src/eks/user-data/al2023.ts";
import { bottlerocketUserData } from "../src/eks/user-data/bottlerocket.ts";
import { windowsUserData } from "../src/eks/user-data/windows.ts";
import { convertEksctl } from "../src/eksctl/convert.ts";
import { evaluate } from "../src/iam/evaluate.ts";
import { readPolicy } from "../src/iam/parse.ts";
import { outlineOf } from "../src/project/hcl-outline.ts";
import { readCloudFormation } from "../src/readers/cloudformation/index.ts";
import { readManifests } from "../src/readers/manifests.ts";
import { readTerraform } from "../src/readers/terraform/index.ts";
import { documentOf } from "../src/readers/terraform/policies.ts";
import { readSource } from "../src/readers/terraform/source/index.ts";
import { Stack } from "../src/readers/terraform/stack.ts";
import { readUserData } from "../src/readers/user-data.ts";
import { rowsIn } from "../src/reconcile/aws-auth/rows.ts";
import { parseSpec } from "../src/spec/parse.ts";
import { readYaml } from "../src/spec/yaml.ts";
import { parseArn } from "../src/values/arn.ts";
import { parseCidr } from "../src/values/cidr.ts";
import { HawserError } from "../src/values/failure.ts";
import { hcl, KNOWN } from "./readers/source-expressions.ts";
import { planOf, ref } from "./readers/terraform-plans.ts";
import { damagedJson, damagedText, RUNS } from "./support/damage.ts";

const fixture = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8");

const cluster = {
  name: "demo",
  endpoint: "https://a.example",
  certificateAuthority: "QUJD",
  serviceCidr: "172.20.0.0/16",
  dnsAddress: "172.20.0.10",
};
const join = { cluster, labels: { team: "shop" }, taints: [parseTaint("gpu=true:NoSchedule")!] };
const bootstrap = { join, maxPods: 50, proxy: { url: "http://proxy.example", noProxy: ["localhost"] } };
const USER_DATA = {
  nodeadm: al2023UserData({ ...bootstrap, preBootstrap: "echo a", postBootstrap: "echo b" })!,
  Bottlerocket: bottlerocketUserData(bootstrap)!,
  PowerShell: windowsUserData(bootstrap)!,
  "bootstrap.sh": `#!/bin/bash\nNAME=demo\n/etc/eks/bootstrap.sh "$NAME" \\\n  --kubelet-extra-args '--node-labels=a=b --max-pods=50'\n`,
};
const POLICY = {
  Version: "2012-10-17",
  Statement: [
    {
      Effect: "Allow",
      Action: ["s3:Get*"],
      Resource: "arn:aws:s3:::${aws:username}/*",
      Condition: { IpAddress: { "aws:SourceIp": ["10.0.0.0/8"] } },
    },
  ],
};
const EKSCTL = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: shop, region: us-west-2, version: "1.35", tags: { team: shop } }
vpc: { cidr: 10.0.0.0/16, nat: { gateway: Single }, clusterEndpoints: { privateAccess: true } }
iam:
  withOIDC: true
  serviceAccounts: [{ metadata: { name: dns, namespace: dns }, wellKnownPolicies: { autoScaler: true } }]
addons: [{ name: vpc-cni, version: latest, configurationValues: "{}" }]
fargateProfiles: [{ name: batch, selectors: [{ namespace: batch, labels: { a: b } }] }]
accessConfig: { accessEntries: [{ principalARN: "arn:aws:iam::123456789012:role/a", kubernetesGroups: [a] }] }
managedNodeGroups: [{ name: a, instanceTypes: [m5.large], minSize: 1, taints: [{ key: a, effect: NoSchedule }], ssh: { allow: false } }]
nodeGroups: [{ name: b, instancesDistribution: { instanceTypes: [m5.large] }, labels: { a: b }, preBootstrapCommands: [ls] }]
`;
const [SPEC, TEMPLATE, AWS_AUTH] = [
  "spec/fixtures/every-key.yaml",
  "readers/fixtures/cluster.yaml",
  "readers/fixtures/aws-auth.yaml",
].map(fixture) as [string, string, string];
const RELEASE = `---\n# Source: a.yaml\n${AWS_AUTH}---\n# Source: b.yaml\napiVersion: v1\nkind: Service\nmetadata: { name: web }\n`;
const withShortForms = {
  customTags: ["Ref", "GetAtt", "Sub"].map((name) => ({
    tag: `!${name}`,
    resolve: (text) => ({ [name === "Ref" ? name : `Fn::${name}`]: text }),
  })),
  logLevel: "silent",
} as const;

const spec = (text: string) => parseSpec(readYaml(text, "a.yaml"));
const eksctl = (text: string) => convertEksctl(text, "a.yaml", new Date("2026-12-25"));
const template = (text: string) => runChecks(readCloudFormation([{ file: "a.yaml", text }]));
const manifests = (text: string) => runChecks([readManifests(text, "a.yaml")]);
const request = { action: "s3:GetObject", resource: "arn:aws:s3:::a/b", context: { "aws:SourceIp": "10.0.0.1" } };

const { parser } = await openSource(".");
const rootWith = (expression: string) =>
  hcl(`variable "v" {\n  type    = list(object({ a = optional(number, 1) }))\n  default = [{}]\n}
locals {\n  x = ${expression}\n}
resource "aws_iam_role" "a" {\n  description = jsonencode([local.x, var.v])\n}\n`);
const ROOTS = KNOWN.map(([expression]) => rootWith(expression));

/** What the source makes of a value that the plan hides. */
function described(text: string) {
  const plan = planOf({ variables: ["v"], resources: { "aws_iam_role.a": { description: ref("local.x", "var.v") } } });
  const stack = new Stack({ ...plan, variables: { v: { value: [{}] } } }, "a.json");
  const read = (file: string) => (file.endsWith("main.tf") ? text : undefined);
  readSource(stack, { parser, root: ".", installed: new Map(), namesIn: () => ["main.tf"], read });
  return stack.all("aws_iam_role")[0]?.get("description");
}

const PARSERS: Array<[string, fc.Arbitrary<string>, (text: string) => unknown]> = [
  ["a spec's text", damagedText(SPEC), spec],
  ["a spec's values", damagedJson(parse(SPEC)), spec],
  ["an eksctl file's text", damagedText(EKSCTL), eksctl],
  ["an eksctl file's values", damagedJson(parse(EKSCTL)), eksctl],
  ["a template's text", damagedText(TEMPLATE), template],
  ["a template's values", damagedJson(parse(TEMPLATE, withShortForms)), template],
  [
    "a plan",
    damagedJson(JSON.parse(fixture("readers/fixtures/plan.json"))),
    (text) => runChecks(readTerraform(JSON.parse(text), "a.json")),
  ],
  ["a manifest's text", damagedText(AWS_AUTH), manifests],
  ["a manifest's values", damagedJson(parse(AWS_AUTH)), manifests],
  ["aws-auth's rows", damagedText(parse(AWS_AUTH).data.mapRoles), (mapRoles) => rowsIn({ mapRoles }, "mapRoles")],
  ["a release's manifest", damagedText(RELEASE), (text) => [partsOf(text), manifestWithout(text, () => true)]],
  [
    "a policy",
    damagedJson(POLICY),
    (text) => evaluate(request, { policies: [readPolicy("a", JSON.parse(text))] } as any),
  ],
  ["HCL", damagedText(fixture("readers/fixtures/plan.tf")), outlineOf],
  ["a plan's source", fc.oneof(...ROOTS.map(damagedText)), described],
  ...Object.entries(USER_DATA).map(([name, text]): [string, any, any] => [
    `user data for ${name}`,
    damagedText(text),
    readUserData,
  ]),
  [
    "a principal",
    damagedText("arn:aws:iam::123456789012:role/teams/admin"),
    (text) => [parseArn(text), parsePrincipal(text)],
  ],
  ["a range", fc.oneof(damagedText("10.20.0.0/16"), damagedText("fd00:ec2::/108")), parseCidr],
  [
    "NO_PROXY",
    damagedText(".example.com,10.0.0.0/8,[::1]:443"),
    (NO_PROXY) => proxyFor(new URL("https://10.1.2.3"), { HTTPS_PROXY: "http://p", NO_PROXY }),
  ],
  [
    "the engine's message",
    damagedJson({ type: "apply_start", "@message": "a", hook: { resource: { addr: "a.b" }, action: "create" } }),
    parseMessage,
  ],
  ["a pause's record", damagedJson({ version: 1, groups: { a: { min: 1, desired: 1, max: 2 } } }), parsePauseRecord],
];

it.each(PARSERS)("%s may be damaged", (_, inputs, read) => {
  const survives = fc.property(inputs, (text) => {
    try {
      read(text);
    } catch (error) {
      expect(error, (error as Error).stack).toBeInstanceOf(HawserError);
    }
  });
  fc.assert(survives, RUNS);
});

it("reads a policy document whose words are also the names of an object's members", () => {
  const plan = JSON.parse(fixture("readers/fixtures/plan.json"));
  const { change } = plan.resource_changes.find(({ address }) => address === "data.aws_iam_policy_document.ca");
  const condition = ["constructor", "name"].map((variable) => ({ test: "constructor", variable, values: ["a"] }));
  change.after.statement = [{ principals: [{ type: "constructor", identifiers: ["a"] }], condition }];
  change.after_unknown.statement = [];
  const stack = new Stack(plan, "a.json");
  const document = stack.all("data.aws_iam_policy_document").find(({ address }) => address.endsWith(".ca"))!;

  const [{ Principal, Condition }] = (documentOf(stack, document) as any).Statement;

  expect(JSON.stringify([Principal, Condition])).toBe(
    '[{"constructor":["a"]},{"constructor":{"constructor":["a"],"name":["a"]}}]',
  );
});

it("evaluates the source that is damaged above, while it is whole", () => {
  expect(described(rootWith("1 + 2"))).toBe('[3,[{"a":1}]]');
});

describe("what is written is read back", () => {
  const word = fc.stringMatching(/^[a-z]([a-z0-9.-]{0,10}[a-z0-9])?$/);
  const effect = fc.constantFrom("NoSchedule", "PreferNoSchedule", "NoExecute");
  const taint = fc.record({ key: word, value: fc.oneof(word, fc.constant("")), effect }, { noNullPrototype: true });

  it("for a taint", () => {
    fc.assert(
      fc.property(taint, (one) => void expect(parseTaint(formatTaint(one))).toEqual(one)),
      RUNS,
    );
  });

  it.each([al2023UserData, bottlerocketUserData, windowsUserData])("for %o", (write) => {
    const given = fc.record({
      name: word,
      labels: fc.dictionary(word, word),
      taints: fc.uniqueArray(taint, { selector: ({ key }) => key }),
    });
    const survives = fc.property(given, ({ name, labels, taints }) => {
      const read = readUserData(write({ join: { cluster: { ...cluster, name }, labels, taints } })!);
      expect(read?.bootstraps).toMatchObject([{ clusterName: name, endpoint: cluster.endpoint }]);
    });
    fc.assert(survives, RUNS);
  });
});
