import { unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages } from "../../clients/aws/pages.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { Design } from "../../design/design.ts";
import { byRelease } from "../../eks/versions.ts";
import { newestAddonVersion } from "../../lookups/addons.ts";
import type { Look } from "./look.ts";
import type { StatusPart } from "./status-model.ts";
import { healthOf, NOT_APPLIED, problemsInEks, type Section } from "./status-model.ts";
import { UPGRADE } from "./versions.ts";

export async function readAddons(look: Look): Promise<Section[]> {
  const { aws, design, reads } = look;
  const eks = await aws.eks();
  const names = await reads.needed("Add-ons", () =>
    allPages(
      (nextToken) => eks.listAddons({ clusterName: design.name, nextToken }),
      (page) => page.addons,
    ),
  );
  const lacking = design.addons
    .filter(({ name }) => !names?.includes(name))
    .map(({ name }): StatusPart => ({ kind: "addon", name, ...healthOf(names ? [NOT_APPLIED] : [], false) }));
  const running = await Promise.all((names ?? []).toSorted().map((name) => readAddon(look, name)));
  return [...running, { parts: lacking, outdated: [] }];
}

async function readAddon({ aws, design, reads }: Look, name: string): Promise<Section> {
  const eks = await aws.eks();
  const [{ addon } = {}, newest] = await Promise.all([
    reads.needed(`Add-on ${name}`, () => eks.describeAddon({ clusterName: design.name, addonName: name })),
    reads.optional(`The newest ${name}`, () => newestAddonVersion(aws, design.version, name)),
  ]);
  const running = addon?.addonVersion;
  const choice = design.addons.find((wanted) => wanted.name === name)?.choice;
  const byHand = choice ? `Change \`addons.${name}.version\`, and apply.` : "Upgrade it with what installed it.";
  const fix = choice && choice !== "exact" ? UPGRADE : byHand;
  return {
    parts: [
      { kind: "addon", name, ...healthOf(addon ? problemsInEks(addon) : [], addon !== undefined), version: running },
    ],
    outdated:
      running && newest && byRelease(newest, running) > 0 ? [{ kind: "addon", name, running, newest, fix }] : [],
  };
}

/** What EKS holds against the spec's add-ons. It learns of their pods' health some time after Kubernetes does. */
export async function addonAilments(aws: Aws, { name: clusterName, addons }: Design): Promise<string[]> {
  const eks = await aws.eks();
  const answers = await Promise.all(
    addons.map(({ name }) => unlessNotFound(eks.describeAddon({ clusterName, addonName: name }))),
  );
  return answers
    .flatMap((answer) => answer?.addon ?? [])
    .flatMap((addon) => problemsInEks(addon).map((problem) => `Add-on ${addon.addonName}: ${problem}`));
}
