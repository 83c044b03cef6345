import type { Kube } from "../../clients/kube/index.ts";
import { type Facts, itemsOf } from "../../facts/index.ts";
import { DEFAULT_CLASS_MARKS } from "../../values/kubernetes-names.ts";
import { type Repair, withEach } from "./repair.ts";

/** Leaves one default class: the wanted one, or else the newest, which is the one that Kubernetes already uses. */
export async function defaultClassRepairs(kube: Kube, facts: Facts, wanted: string | undefined): Promise<Repair[]> {
  if (itemsOf(facts.storageClasses).filter(({ isDefault }) => isDefault === true).length < 2) return [];
  const defaults = (await kube.list({ kind: "StorageClass" }))
    .map(({ metadata: { name, annotations, creationTimestamp = "" } }) => ({
      name,
      created: creationTimestamp,
      marks: DEFAULT_CLASS_MARKS.filter((mark) => annotations?.[mark] === "true"),
    }))
    .filter(({ marks }) => marks.length > 0)
    .sort((a, b) => b.created.localeCompare(a.created) || a.name.localeCompare(b.name));
  const kept = defaults.find(({ name }) => name === wanted) ?? defaults[0];
  const outcome = {
    storageClasses: withEach(facts.storageClasses, (found) => ({ ...found, isDefault: found.name === kept?.name })),
  };
  return defaults
    .filter((found) => found !== kept)
    .map(({ name, marks }) => ({
      subject: `StorageClass ${name}`,
      diff: marks.flatMap((mark) => [`- ${mark}: "true"`, `+ ${mark}: "false"`]),
      outcome,
      make: async () => {
        const annotations = Object.fromEntries(marks.map((mark) => [mark, "false"]));
        await kube.patch({ kind: "StorageClass", name }, { metadata: { annotations } });
      },
    }));
}
