import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "../clients/engine/engine.ts";
import { State } from "../clients/engine/state.ts";
import type { Backend, Design } from "../design/design.ts";
import { type Files, renderEmptyRoot } from "../render/root.ts";
import { STATE_FORMAT, type StateRecord } from "../render/terraform/outputs.ts";
import type { Emit } from "../values/events.ts";
import { HawserError } from "../values/failure.ts";
import { refuseOverwriting, writeGenerated, writeIfChanged } from "./write-files.ts";

/** What the root was last initialized with. */
interface Initialized {
  readonly program: string;
  readonly backend?: Backend;
}

export function recordOf(state: State): StateRecord | undefined {
  return state.output("hawser") as StateRecord | undefined;
}

/** The Terraform root that Hawser runs, with its engine and its state. */
export class Workspace {
  readonly engine: Engine;
  private readonly directory: string;
  private readonly program: string;
  private readonly localFile: string;
  private isLocal = true;

  constructor(engine: Engine, directory: string, program: string) {
    this.engine = engine;
    this.directory = directory;
    this.program = program;
    this.localFile = join(directory, "terraform.tfstate");
  }

  write(files: Files): void {
    refuseOverwriting(this.directory, files);
    writeGenerated(this.directory, files);
  }

  /** Makes the engine ready for this design's backend. If that has changed, the state is copied there. */
  async open(design: Design, options: { upgrade: boolean; emit: Emit; signal?: AbortSignal }): Promise<void> {
    const marker = join(this.directory, ".terraform", "hawser.json");
    const wanted: Initialized = { program: this.program, backend: design.backend };
    const last: Initialized | undefined = existsSync(marker) ? JSON.parse(readFileSync(marker, "utf8")) : undefined;
    const moves = JSON.stringify(last?.backend) !== JSON.stringify(wanted.backend);
    this.isLocal = last?.backend === undefined;
    // Kept in a file until it has arrived, so that a failure half way loses nothing.
    const moving = join(this.directory, "moving.tfstate");
    if (moves && !existsSync(moving)) await this.setAside(moving);
    if (existsSync(moving)) this.leaveOldPlace();
    else if (last?.program === wanted.program && !options.upgrade) return;
    this.write(renderEmptyRoot(design));
    await this.engine.init(options);
    this.isLocal = design.backend === undefined;
    if (existsSync(moving)) await this.moveIn(moving, options.emit);
    writeIfChanged(marker, JSON.stringify(wanted));
  }

  async state(): Promise<State> {
    const state = this.isLocal
      ? new State(existsSync(this.localFile) ? readFileSync(this.localFile, "utf8") : "")
      : await this.engine.pullState();
    if ((recordOf(state)?.format ?? STATE_FORMAT) <= STATE_FORMAT) return state;
    throw new HawserError(
      "operation",
      "A newer Hawser last applied this spec, and this one could damage its resources. Upgrade Hawser.",
    );
  }

  private async setAside(file: string): Promise<void> {
    const state = await this.state();
    mkdirSync(this.directory, { recursive: true });
    writeFileSync(file, state.json, { mode: 0o600 });
  }

  /** Otherwise the engine asks what to do with a local state, and remembers a backend that the root no longer has. */
  private leaveOldPlace(): void {
    if (existsSync(this.localFile)) renameSync(this.localFile, `${this.localFile}.moved`);
    rmSync(join(this.directory, ".terraform", "terraform.tfstate"), { force: true });
  }

  private async moveIn(file: string, emit: Emit): Promise<void> {
    const old = new State(readFileSync(file, "utf8"));
    if (old.isEmpty) return rmSync(file);
    const there = await this.state();
    if (!there.isEmpty && there.lineage !== old.lineage) {
      const cure = `Choose another place in \`state\` or, to give up the old state, move ${file} away.`;
      throw new HawserError("operation", `The new backend holds another state already. ${cure}`);
    }
    if (there.isEmpty || there.serial < old.serial) {
      await this.engine.pushState(file);
      emit({ type: "note", message: "The state was copied to the new backend. The old copy is no longer used." });
    }
    rmSync(file);
  }
}
