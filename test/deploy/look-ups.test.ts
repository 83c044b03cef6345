import { describe, expect, test } from "vitest";
import { inSandboxAccount } from "../../src/library/rehearsal.ts";
import { lockZones } from "../../src/lookups/network.ts";
import { refuseWhatEksLacks } from "../../src/lookups/offers.ts";
import { designProject } from "../../src/project/design-project.ts";
import { projectOfObject } from "../../src/project/project.ts";
import { awsError, fakeAws, page } from "../doctor/fake-account.ts";

const projectOf = (spec) => projectOfObject({ name: "shop", region: "us-west-2", ...spec }, "/nowhere");
const denied = () => Promise.reject(awsError("AccessDeniedException"));

async function faultsOf(spec, handlers) {
  const project = projectOf(spec);
  const error = await refuseWhatEksLacks(fakeAws(handlers).aws, project, designProject(project)).catch((e) => e);
  return error ? error.message.split("\n") : [];
}

describe("an add-on's configuration", () => {
  // In the shape that EKS gives: an old draft, with the root behind a reference.
  const configurationSchema = JSON.stringify({
    $ref: "#/definitions/Root",
    $schema: "http://json-schema.org/draft-06/schema#",
    definitions: {
      Root: {
        type: "object",
        additionalProperties: false,
        properties: {
          replicaCount: { type: "integer", format: "int32" },
          mode: { enum: ["on", "off"] },
          budget: { anyOf: [{ type: "string" }, { type: "object", additionalProperties: false }] },
          tolerations: { type: "array", items: { type: "object" } },
        },
      },
    },
  });
  const coredns = (config) => ({ addons: { coredns: { version: "v1.11.1-eksbuild.8", config } } });

  test.each([
    [{ replicaCount: 3, budget: "50%" }, []],
    [{ replicaCont: 3 }, [/config.replicaCont: coredns v1.11.1-eksbuild.8 has no setting .* mean "replicaCount"/]],
    [{ replicaCount: "3" }, [/config.replicaCount: "3" does not fit: .* the type integer/]],
    [{ mode: "auto" }, [/one of \["on","off"\]/]],
    [{ tolerations: [{}, "gpu"] }, [/config.tolerations\W1\W+"gpu"/]],
    [{ budget: { most: 1 } }, []],
  ])("%j is held against EKS's schema", async (config, faults) => {
    const found = await faultsOf(coredns(config), { describeAddonConfiguration: () => ({ configurationSchema }) });
    expect(found).toEqual(faults.map((fault) => expect.stringMatching(fault)));
  });

  test.each([denied, () => ({ configurationSchema: "No configuration support" })])(
    "is left to EKS where no schema can be had (%#)",
    async (describeAddonConfiguration) => {
      expect(await faultsOf(coredns({ any: 1 }), { describeAddonConfiguration })).toEqual([]);
    },
  );
});

test("an access policy is looked for on every page, and a slip gets the nearest", async () => {
  const listAccessPolicies = ({ nextToken }) => {
    const { items, next } = page(["AmazonEKSEditPolicy", "AmazonEKSViewPolicy"], nextToken, 1);
    return { accessPolicies: items.map((name) => ({ name })), nextToken: next };
  };
  const policies = [{ name: "AmazonEKSViewPolicy" }, { name: "AmazonEKSEditorPolicy" }];
  const spec = { access: { principals: [{ arn: "arn:aws:iam::123456789012:role/dev", policies }] } };
  expect(await faultsOf(spec, { listAccessPolicies })).toEqual([
    expect.stringContaining('no access policy "AmazonEKSEditorPolicy". Did you mean "AmazonEKSEditPolicy"?'),
  ]);
  expect(await faultsOf(spec, { listAccessPolicies: denied })).toEqual([]);
});

describe("the zones of a new VPC", () => {
  const named = (letters) => [...letters].map((letter) => `us-west-2${letter}`);
  const zone = (ZoneName) => ({ ZoneName, State: "available", ZoneType: "availability-zone" });
  const offered = () => ({ InstanceTypeOfferings: named("db").map((Location) => ({ Location })) });

  test.each([
    ["are those that offer the instance types", offered, undefined, "bda"],
    ["are the first, if the offers may not be read", denied, undefined, "abc"],
    ["stay as they are once known", offered, named("ac"), "ac"],
  ])("%s", async (_, describeInstanceTypeOfferings, known, letters) => {
    const describeAvailabilityZones = () => ({ AvailabilityZones: named("abcd").map(zone) });
    const { aws } = fakeAws({ describeAvailabilityZones, describeInstanceTypeOfferings });
    expect(await lockZones(aws, projectOf({}), known)).toEqual(named(letters));
  });
});

describe("a rehearsal", () => {
  const role = (account) => `arn:aws:iam::${account}:role/a`;
  const [OWN, OTHER, SANDBOX] = ["555555555555", "666666666666", "123456789012"];
  const rehearsed = (spec) => inSandboxAccount(projectOf(spec), () => {}).spec;

  test("moves the spec's own account to the sandbox's, and no other, and no script", () => {
    const preBootstrap = `echo ${role(OWN)}`;
    const spec = { nodes: { a: { role: role(OWN), preBootstrap } }, access: { admins: [role(OTHER)] } };
    expect(rehearsed(spec)).toMatchObject({ ...spec, nodes: { a: { role: role(SANDBOX), preBootstrap } } });
  });

  test("moves `account` only along with something in it", () => {
    expect(rehearsed({ account: OWN, access: { admins: [role(OWN)] } }).account).toBe(SANDBOX);
    expect(rehearsed({ account: OTHER, nodes: { a: { role: role(OWN) } } }).account).toBe(OTHER);
  });
});
