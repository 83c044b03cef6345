import { answered } from "../clients/aws/answers.ts";
import { State, type StoredResource } from "../clients/engine/state.ts";
import { readText } from "../project/read-text.ts";
import { HawserError } from "../values/failure.ts";
import type { JsonObject } from "../values/json.ts";
import type { Part } from "./sketch.ts";
import type { Snapshot } from "./snapshot.ts";

export interface FormerOwner {
  /** `unknown` for the console, the SDK, and Terraform that left no mark. */
  readonly tool: "eksctl" | "cloudformation" | "terraform" | "unknown";
  /** The CloudFormation stacks that tags name. There may be more. */
  readonly stacks: readonly string[];
  /** How to make it let go. */
  readonly advice: string;
}

const LARGEST_STATE = 200e6;

export function readTerraformState(file: string): State {
  const text = readText(file, LARGEST_STATE, "Write it with `terraform state pull`.");
  try {
    const state = new State(text);
    if (state.file.resources) return state;
  } catch {
    // Said below, in words that quote nothing of a state.
  }
  throw new HawserError("input", `${file} is no Terraform state. Write it with \`terraform state pull\`.`);
}

export function formerOwner(live: Snapshot, parts: readonly Part[], state: State | undefined): FormerOwner {
  const tags = [
    ...[live.cluster.tags, ...parts.map((part) => part.tags)].flatMap((one) => Object.entries(one ?? {})),
    ...live.scalingGroups.flatMap(
      ({ group }) => group.Tags?.map(({ Key = "", Value = "" }) => [Key, Value] as const) ?? [],
    ),
  ];
  const has = (start: string): boolean => tags.some(([key]) => key.startsWith(start));
  const stacks = [
    ...new Set(tags.flatMap(([key, value]) => (key === "aws:cloudformation:stack-name" ? value : []))),
  ].sort();
  if (state) return { tool: "terraform", stacks, advice: terraformAdvice(removedIn(state, live, parts)) };
  if (has("alpha.eksctl.io/"))
    return { tool: "eksctl", stacks, advice: eksctlAdvice(answered(live.cluster.name, "the cluster's name")) };
  if (stacks.length > 0 || has("aws-cdk:"))
    return { tool: "cloudformation", stacks, advice: cloudFormationAdvice(stacks) };
  if (has("terraform-aws-modules"))
    return {
      tool: "terraform",
      stacks,
      advice: `terraform-aws-eks made it. ${terraformAdvice(["module.eks"])}\n${ASK_FOR_STATE}`,
    };
  const advice = `No tag tells what made it. The console and the SDK keep no hold on it. If Terraform made it, it must let go. ${ASK_FOR_STATE}`;
  return { tool: "unknown", stacks, advice };
}

const ASK_FOR_STATE = "For exact `removed` blocks, import again with --state FILE, from `terraform state pull`.";

const RETAIN = [
  "  1. Give every resource `DeletionPolicy: Retain`, and update the stack with its old parameters and capabilities.",
  "  2. Read the template back, and see that each resource has it.",
  "  3. Lift the stack's termination protection, and delete it. The cluster's own stack goes last.",
].join("\n");

function eksctlAdvice(name: string): string {
  return `eksctl made it, in the CloudFormation stacks eksctl-${name}-*. Deleting those deletes the cluster, its nodes, its roles and its network, and so does \`eksctl delete\`.
The safest is to keep them, with termination protection on, and to run no more eksctl. To be rid of them, for each:
${RETAIN}`;
}

function cloudFormationAdvice(stacks: readonly string[]): string {
  return `CloudFormation or the CDK made it${stacks.length > 0 ? `, in ${stacks.join(", ")}` : ""}. Deleting that deletes the cluster, and so does deploying it without the cluster.
The safest is to keep it, with termination protection on, and to deploy it no more. To be rid of it, for each stack, nested ones too:
${RETAIN}
In the CDK, step 1 is \`RemovalPolicies.of(app).retain()\`. It must reach the custom resources, which delete charts, manifests and aws-auth.`;
}

function terraformAdvice(addresses: readonly string[]): string {
  const blocks = addresses.map((from) => `removed {\n  from = ${from}\n  lifecycle {\n    destroy = false\n  }\n}`);
  return [
    "Before that root is applied again, put these in place of the blocks that they name, and apply it. Its plan must destroy nothing.",
    ...blocks,
    "Do not destroy that root: the cluster still uses its network, roles, keys and launch templates.",
  ].join("\n");
}

/** One resource of a module cannot be taken out of it, so the module goes whole. */
function removedIn(state: State, { cluster }: Snapshot, parts: readonly Part[]): string[] {
  const ids = new Set([cluster.arn, "kube-system/aws-auth", ...parts.flatMap((part) => part.ids ?? [])]);
  const roles = parts.flatMap(({ keys, value }) => (keys[0] === "nodes" ? [(value as JsonObject).role] : []));
  const isTaken = ({ mode, type, instances }: StoredResource): boolean =>
    mode === "managed" &&
    instances.some(
      ({ attributes = {} }) =>
        namesOf(type, attributes).some((name) => ids.has(name)) ||
        (type === "aws_eks_access_entry" &&
          attributes.cluster_name === cluster.name &&
          roles.includes(attributes.principal_arn)),
    );
  const taken = (state.file.resources ?? []).filter(isTaken);
  if (taken.length === 0) throw new HawserError("input", `That state holds nothing of the cluster ${cluster.name}.`);
  return [
    ...new Set(taken.map(({ module, type, name }) => /^module\.[\w-]+/.exec(module ?? "")?.[0] ?? `${type}.${name}`)),
  ];
}

function namesOf(type: string, { id, arn, access_entry_arn, association_arn, namespace, name }: JsonObject): string[] {
  if (type === "helm_release") return [`Helm release ${namespace}/${name}`];
  if (type.startsWith("kubernetes_storage_class")) return [`StorageClass ${id}`];
  const isOfCluster = /^(aws_eks_|aws_autoscaling_group$|kubernetes_config_map)/.test(type);
  return isOfCluster ? [id, arn, access_entry_arn, association_arn].map(String) : [];
}
