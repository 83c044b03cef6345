import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import type { Message } from "../../clients/engine/messages.ts";

/** A resource that the engine began to create. It has an id once the engine has finished. */
export interface Begun {
  readonly address: string;
  readonly type: string;
  readonly label: string;
  readonly key?: string;
  readonly id?: string;
}

/**
 * What the engine began to create since the last apply that ended well. A call to AWS that is cut short may still take
 * effect, and a killed engine loses what it had not saved. This record proves that such a thing is ours to adopt.
 */
export class Journal {
  private readonly file: string;

  constructor(file: string) {
    this.file = file;
  }

  record({ type, hook }: Message): void {
    if (hook?.action !== "create" || (type !== "apply_start" && type !== "apply_complete")) return;
    const { addr, resource_type, resource_name, resource_key } = hook.resource;
    const key = typeof resource_key === "string" ? resource_key : undefined;
    this.append({ address: addr, type: resource_type, label: resource_name, key, id: hook.id_value });
  }

  /** AWS refused to create it, perhaps because a stranger's has its name. That one is not ours. */
  disown(address: string): void {
    this.append({ address, disowned: true });
  }

  begun(): Begun[] {
    const lines = existsSync(this.file) ? readFileSync(this.file, "utf8").split("\n").slice(0, -1) : [];
    const latest = new Map(lines.map((line) => JSON.parse(line)).map((entry) => [entry.address, entry]));
    return [...latest.values()].filter((entry) => !entry.disowned);
  }

  clear(): void {
    rmSync(this.file, { force: true });
  }

  private append(entry: object): void {
    appendFileSync(this.file, `${JSON.stringify(entry)}\n`);
  }
}
