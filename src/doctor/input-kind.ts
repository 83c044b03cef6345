import { basename } from "node:path";
import { isRecord } from "../readers/json.ts";
import { HawserError } from "../values/failure.ts";

export type TextKind = "spec" | "template" | "manifest";

/** What a file is, if it is no plan or state. One that is too broken to tell goes to the spec's reader, which says best why. */
export async function kindOf(file: string, text: string): Promise<TextKind> {
  const refuse = (sentence: string): never => {
    throw new HawserError("input", `${file} ${sentence}`);
  };
  if (/\.(tf|tofu)(\.json)?$/.test(file))
    refuse("is Terraform code: check what `tofu show -json PLAN` prints for its plan.");
  if (/^\s*(\{\s*\}|\[\s*\]|null)\s*$/.test(text)) refuse("holds nothing to check.");
  if (/^(region|environments)\s*:/m.test(text)) return "spec";
  if (/apiVersion["']?\s*:\s*["']?eksctl\.io\//.test(text)) return "spec";
  const ofJson = keysOfJson(text);
  // In JSON, what another tool's output holds further down does not count.
  const mayHave = (...keys: string[]): boolean => !ofJson || keys.some((key) => ofJson.includes(key));
  const { isTemplate } = await import("../readers/cloudformation/template.ts");
  if (mayHave("Resources", "AWSTemplateFormatVersion") && isTemplate(text)) return "template";
  if (mayHave("kind") && hasKey(text, "kind") && hasKey(text, "metadata")) return "manifest";
  const keys = ofJson ?? text.match(/^[\w-]+(?=:(\s|$))/gm);
  if (!keys || basename(file).startsWith("hawser.") || (await areOfSpec(keys))) return "spec";
  return refuse(
    `is ${ofJson ? "JSON" : "YAML"} of no kind that Hawser knows. It checks a spec, a Terraform plan or state, a CloudFormation template or Kubernetes manifests.`,
  );
}

function hasKey(text: string, key: string): boolean {
  return new RegExp(`(^|[{,])[ \\t]*["']?${key}["']?\\s*:`, "m").test(text);
}

/** The keys at the top of a JSON document, or of its first item. Nothing if the text is no JSON. */
function keysOfJson(text: string): string[] | undefined {
  try {
    const [first] = [JSON.parse(text)].flat();
    return isRecord(first) ? Object.keys(first) : [];
  } catch {
    return undefined;
  }
}

/** Many files have a name and a version, so most of the keys must be a spec's, or slips of them. */
async function areOfSpec(keys: readonly string[]): Promise<boolean> {
  const [{ clusterSchema }, { nearest }] = await Promise.all([
    import("../spec/schema/cluster.ts"),
    import("../spec/nearest.ts"),
  ]);
  const own = ["$schema", "environments", ...Object.keys(clusterSchema.shape)];
  const fitting = keys.filter((key) => own.includes(key) || nearest(key, own) !== undefined);
  return (keys.includes("name") && keys.includes("region")) || fitting.length > keys.length / 2;
}
