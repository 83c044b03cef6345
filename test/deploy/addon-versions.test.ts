import { expect, test } from "vitest";
import { design } from "../../src/design/design.ts";
import { unpinnedVersion } from "../../src/eks/addon-versions.ts";
import { lockAddons } from "../../src/lookups/addons.ts";
import { projectOfObject } from "../../src/project/project.ts";
import { addonAddress } from "../../src/render/addresses.ts";
import { fakeAws } from "../doctor/fake-account.ts";

const build = (version: string) => `v1.${version}-eksbuild.1`;

const describeAddonVersions = () => {
  const addonVersions = ["19.0", "20.0", "20.5", "21.1", "22.4", "23.0"].map((version) => ({
    addonVersion: build(version),
    compatibilities: [{ clusterVersion: "1.36", defaultVersion: version === "22.4" }],
  }));
  return { addons: [{ addonVersions }] };
};

/** With no `running` version of the CNI, the cluster is new. */
function lock(addons: object, running?: string, locked = {}) {
  const project = projectOfObject({ name: "shop", region: "us-west-2", kubernetes: "1.36", addons }, "/nowhere");
  const resources = running ? [addonAddress("vpc-cni"), addonAddress("coredns")] : [];
  // The state is behind, and must not count.
  const state: any = new Map(resources.map((address) => [address, { text: () => build("10.0") }]));
  const { aws } = fakeAws({
    describeAddonVersions,
    describeCluster: () => ({ cluster: running && {} }),
    describeAddon: () => ({ addon: { addonVersion: build(running!) } }),
  });
  return lockAddons(aws, project, design(project.spec, { addons: locked }), { locked, state, keepRunning: false });
}

test.each([
  [undefined, undefined, "22.4"],
  ["19.0", undefined, "20.5"],
  ["21.1", undefined, "22.4"],
  ["21.1", "latest", "22.4"],
  ["22.4", "latest", "23.0"],
  ["24.0", undefined, "23.0"],
])("the CNI moves from %s towards the version %s by one minor, to %s", async (running, version, expected) => {
  expect((await lock({ "vpc-cni": { version } }, running))["vpc-cni"]!.version).toBe(build(expected));
});

test("so it does towards a locked version, and other add-ons go all the way", async () => {
  const locked = { "vpc-cni": { version: build("21.1"), choice: "default", kubernetes: "1.36" } };
  expect(await lock({}, "19.0", locked)).toMatchObject({
    "vpc-cni": { version: build("20.5") },
    coredns: { version: build("22.4") },
  });
});

test.each([
  ["19.0", build("22.4"), /one minor at a time.* Apply v1.20.5-eksbuild.1 first/],
  ["17.0", undefined, /none in between/],
])("from %s, the version %s is refused", async (running, version, message) => {
  await expect(lock({ "vpc-cni": { version } }, running)).rejects.toThrow(message);
});

test("adot needs cert-manager in a new cluster. One that runs may have its chart", async () => {
  await expect(lock({ adot: true })).rejects.toThrow(/addons.adot: EKS cannot create adot without cert-manager/);
  expect(await lock({ adot: true, "cert-manager": true })).toHaveProperty("adot");
  expect(await lock({ adot: true }, "22.4")).toHaveProperty("adot");
});

test.each([
  ["a new add-on takes EKS's default", {}, "22.4"],
  ["--upgrade takes the newest", { running: build("22.4"), upgrade: true }, "23.0"],
  ["a new minor's default moves it forward", { running: build("21.1") }, "22.4"],
  ["and never back", { running: build("22.9") }, "22.9"],
  ["nor where the version that runs is not offered", { running: build("22.5") }, "22.9"],
])("%s", (_, standing, expected) => {
  expect(unpinnedVersion(["23.0", "22.9", "22.4"].map(build), build("22.4"), standing)).toBe(build(expected));
});
