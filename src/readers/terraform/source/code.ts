import { join } from "node:path";
import { pending } from "../../../facts/index.ts";
import { at, type Json, recordOf, textOf } from "../../json.ts";
import { clusterGroupOf, idOf } from "../identities.ts";
import { mainTableOf } from "../links.ts";
import type { Module } from "../resource.ts";
import type { Stack } from "../stack.ts";
import type { Difference } from "./agreement.ts";
import { type ModuleCode, readModuleCode, type SourceAccess } from "./module-code.ts";

/** The types that readers look up by a mark. Others they tell by the form of an id, such as `igw-`, or by references. */
const LINKED =
  /^(data\.)?aws_(vpc|subnet|nat_gateway|eip|vpc_endpoint|route_table|security_group|efs_file_system|kms_key|iam_(role|user|policy|instance_profile)|launch_(template|configuration)|autoscaling_group)$/;

/** The code of a plan's modules, each read when it is first needed. A module is named by the calls that lead to it. */
export class Code {
  readonly stack: Stack;
  readonly root: string;
  /** What the user should know of code that is not used. */
  readonly notes = new Set<string>();
  readonly #access: SourceAccess;
  readonly #byFolder = new Map<string, ModuleCode | undefined>();
  readonly #distrusted = new Set<ModuleCode>();
  #things: Set<string> | undefined;

  constructor(stack: Stack, access: SourceAccess) {
    this.stack = stack;
    this.root = access.root;
    this.#access = access;
  }

  of(calls: readonly string[]): ModuleCode | undefined {
    const folder = this.#folderOf(calls);
    if (folder !== undefined && !this.#byFolder.has(folder))
      this.#byFolder.set(folder, readModuleCode(this.#access, folder, this.#configOf(calls)));
    const code = folder === undefined ? undefined : this.#byFolder.get(folder);
    if (!code && calls.length > 0 && this.of(calls.slice(0, -1))) {
      this.notes.add(
        `The source of module.${calls.join(".module.")} is not at hand, so only the plan is read for it. \`tofu get\` fetches it.`,
      );
    }
    return code;
  }

  trusted(calls: readonly string[]): ModuleCode | undefined {
    const code = this.of(calls);
    return code && !this.#distrusted.has(code) ? code : undefined;
  }

  /** One difference may be the sign of others, in locals, which a plan does not record. So all of the module is left out. */
  distrust(code: ModuleCode, { what, place }: Difference): void {
    if (this.#distrusted.has(code)) return;
    this.#distrusted.add(code);
    const where = place ? `${place.file}:${place.line}` : `The source in ${code.folder}`;
    this.notes.add(
      `${where} and ${this.stack.file} disagree on ${what}. The plan is trusted, and that module's source is not used. Plan again.`,
    );
  }

  /** Whether the module's code is the user's own, and not a copy that `init` fetched. */
  isOwn(calls: readonly string[]): boolean {
    return calls.every((_, index) => this.#localPath(calls.slice(0, index + 1)) !== undefined);
  }

  /** Whether text with marks is how the readers name one of the plan's resources. */
  readonly isThing = (text: string): boolean => {
    const { stack } = this;
    this.#things ??= new Set([
      ...stack
        .all(...stack.types.filter((type) => LINKED.test(type)))
        .flatMap((resource) => [idOf(stack, resource), pending(resource.address)]),
      ...stack.all("aws_eks_cluster", "data.aws_eks_cluster").map(clusterGroupOf),
      ...stack.all("aws_vpc").map(mainTableOf),
    ]);
    return this.#things.has(text) || /^arn:[\w-]+:iam:/.test(text);
  };

  #configOf(calls: readonly string[]): Json {
    return recordOf(at(this.stack.root.config, ...calls.flatMap((name) => ["module_calls", name, "module"])));
  }

  #localPath(calls: readonly string[]): string | undefined {
    const path = calls.flatMap((name) => ["module", "module_calls", name]).slice(1);
    const source = textOf(at(this.stack.root.config, ...path, "source"));
    return source && /^\.\.?([/\\]|$)/.test(source) ? source : undefined;
  }

  #folderOf(calls: readonly string[]): string | undefined {
    if (calls.length === 0) return this.root;
    const local = this.#localPath(calls);
    if (local === undefined) return this.#access.installed.get(calls.join("."));
    const parent = this.#folderOf(calls.slice(0, -1));
    return parent === undefined ? undefined : join(parent, local);
  }
}

export function callsOf({ parent, address }: Module): string[] {
  return parent ? [...callsOf(parent), /module\.([^.[]+)/.exec(address.slice(parent.address.length))?.[1] ?? ""] : [];
}
