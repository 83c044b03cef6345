// Each reader has ids of its own for what does not exist yet. So facts are compared as statements that name things as
// a person would: a role by its name, a subnet by its range, a group by its role.
import { join } from "node:path";
import { type Facts, isComplete, isPending, itemsOf, known, Unknown } from "../../src/facts/index.ts";
import { projectInSandbox } from "../../src/library/rehearsal.ts";
import { designProject } from "../../src/project/design-project.ts";
import { openProject } from "../../src/project/project.ts";
import { factsOfDesign } from "../../src/readers/design/index.ts";
import { readTerraform } from "../../src/readers/terraform/index.ts";
import type { TestSandbox } from "../support/sandbox.ts";

const lastPart = (arn) => (typeof arn === "string" ? arn.replace(/.*\//, "") : arn);
const find = (listing, id) => itemsOf<any>(listing).find((it) => it.id === id || it.aliases?.includes(id));
const pick = (thing, ...keys: string[]) => Object.fromEntries(keys.map((key) => [key, known(thing)?.[key]]));
const sorted = (values) => known(values)?.toSorted();

function isSettled(value): boolean {
  if (value === undefined || value instanceof Unknown) return false;
  if (typeof value === "string") return !isPending(value);
  return value === null || typeof value !== "object" || Object.values(value).every(isSettled);
}

function ofGroup(facts: Facts, group) {
  return {
    ...pick(group, "type", "namesImage", "hopLimit"),
    ...pick(group.size, "min", "max"),
    ...pick(group.image, "family", "architecture"),
    instanceTypes: known(group.instanceTypes)?.map(({ type }) => type),
    subnets: sorted(known(group.subnets)?.map((id) => find(facts.subnets, id)?.cidr)),
    keys: known(group.volumeKeys)?.map(({ key }) => key),
    bootstraps: known(group.userData)?.bootstraps.map(({ method, clusterName }) => [method, clusterName]),
  };
}

function ofRole(role) {
  const policies = isComplete(role.policies) ? role.policies.items : undefined;
  const inline = policies?.filter(({ name }) => !name.startsWith("arn:"));
  const actionsOf = (document) => known(document)?.Statement.flatMap(({ Action }) => Action);
  return {
    policies: sorted(policies?.map(({ name }) => name)),
    actions: sorted(inline?.flatMap(({ document }) => actionsOf(document))),
    trust: sorted(actionsOf(role.trust)),
    boundary: role.boundary,
  };
}

function ofSubnet(facts: Facts, subnet) {
  const routes = find(facts.routeTables, subnet.routeTable)?.routes;
  return {
    ...pick(subnet, "zone", "publicIps"),
    roleTags: known(subnet.tags) && Object.keys(subnet.tags).filter((key) => key.startsWith("kubernetes.io/role/")),
    ways: isComplete(routes) ? sorted(routes.items.map(({ via }) => via)) : undefined,
  };
}

/** All that the facts know for certain, as `subject: attribute` and its value. */
export function statementsOf(facts: Facts): Record<string, unknown> {
  const each = (listing, describe) => itemsOf<any>(listing).map(describe);
  const settings = ["name", "version", "privateAccess", "publicAccess", "authenticationMode", "serviceCidr"];
  const subjects: any[] = [
    ["cluster", { ...pick(facts.cluster, ...settings), role: lastPart(facts.cluster?.role), region: facts.region }],
    ...each(facts.vpcs, (it) => ["VPC", { ...pick(it, "dnsSupport", "dnsHostnames"), cidrs: it.cidrs?.items }]),
    ...each(facts.subnets, (it) => [`subnet ${it.cidr}`, ofSubnet(facts, it)]),
    ...each(facts.nodeGroups, (it) => [`group of ${lastPart(it.role)}`, ofGroup(facts, it)]),
    ...each(facts.roles, (it) => [`role ${lastPart(it.id)}`, ofRole(it)]),
    ...each(facts.addons, (it) => [`add-on ${it.name}`, { version: it.version, role: lastPart(it.role) }]),
    ...each(facts.accessEntries, (it) => [`entry of ${lastPart(it.principal)}`, { type: it.type }]),
    ...each(facts.podIdentities, (it) => [`pods of ${it.namespace}/${it.serviceAccount}`, { role: lastPart(it.role) }]),
    ...each(facts.serviceAccounts, (it) => [it.id, { role: lastPart(it.role) }]),
    ...each(facts.storageClasses, (it) => [it.id, pick(it, "provisioner", "isDefault")]),
    ...each(facts.fileSystems, (it) => ["file system", { mountTargets: it.mountTargets.items.length }]),
  ];
  return Object.fromEntries(
    subjects.flatMap(([subject, attributes]) =>
      Object.entries(attributes).flatMap(([key, value]) => (isSettled(value) ? [[`${subject}: ${key}`, value]] : [])),
    ),
  );
}

/** What the readers other than the live one make of the spec that was applied in this sandbox. */
export async function readingsOf(box: TestSandbox) {
  const project = projectInSandbox(await openProject(join(box.directory, "hawser.yaml")), box.sandbox);
  const engine = (...args: string[]) =>
    box.run(box.sandbox.engine, args, { cwd: join(project.workDirectory, "terraform") });
  const shown = async (...args: string[]) =>
    statementsOf(readTerraform(JSON.parse(String((await engine(...args)).stdout)), "shown.json")[0]!);
  await engine("plan", "-state=none.tfstate", "-out=first.tfplan");
  return {
    design: statementsOf(factsOfDesign(designProject(project), project)),
    plan: await shown("show", "-json", "first.tfplan"),
    state: await shown("state", "pull"),
  };
}
