import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { waitFor } from "../../src/clients/wait.ts";
import type { Sandbox } from "../../src/sandbox/index.ts";
import { messageOf } from "../../src/values/failure.ts";
import { EDITS, WORKLOAD } from "../../test/support/arbitrary-edit.ts";
import { archiveFor, RELEASES, withLocalCharts } from "../../test/support/local-charts.ts";
import { besidesAdopting, SET_AGAIN, withStateLost } from "../../test/support/lost-state.ts";
import { claim, deployment } from "../../test/support/objects.ts";
import { Commands } from "./commands.ts";
import type { Fate } from "./fates.ts";
import { leftIn } from "./leftovers.ts";
import type { SpecResult, StepResult } from "./report.ts";

/** About how long each takes after its plan. An interrupt comes within that time. */
const USUAL_MS = { "first apply": 130_000, edit: 30_000, release: 1200, "take-over": 20_000, destroy: 70_000 };

/** One spec's cluster in a sandbox. Each step throws what went wrong. */
export class Life {
  private readonly sandbox: Sandbox;
  private readonly fate: Fate;
  private readonly deadline: AbortSignal;
  private readonly commands: Commands;
  private readonly steps: StepResult[] = [];
  private id: string;
  private spec: any;
  /** How the step that runs was cut short. */
  private interrupt: string | undefined;

  constructor(sandbox: Sandbox, fate: Fate, deadline: AbortSignal) {
    this.sandbox = sandbox;
    this.fate = fate;
    this.deadline = deadline;
    this.id = `spec-${fate.index}`;
    this.spec = fate.spec;
    this.commands = new Commands(sandbox, this.id, deadline);
  }

  async live(): Promise<Pick<SpecResult, "outcome" | "steps">> {
    try {
      await this.step("first apply", () => this.start());
      for (const name of this.fate.edits) await this.step(`edit: ${name}`, () => this.edit(name));
      if (this.fate.losesState) await this.step("lost state", () => this.planWithStateLost());
      if (this.fate.ending === "destroy") await this.step("destroy", () => this.destroy());
      else await this.roundTrip();
      return { outcome: "passed", steps: this.steps };
    } catch (error) {
      this.commands.log(messageOf(error));
      return { outcome: this.deadline.aborted ? "unfinished" : "failed", steps: this.steps };
    }
  }

  private async step(step: string, work: () => Promise<unknown>) {
    const began = Date.now();
    let outcome: string | undefined;
    this.interrupt = undefined;
    try {
      outcome = String((await work()) ?? "ok");
    } finally {
      outcome ??= this.deadline.aborted ? "out of time" : "failed";
      const [{ interrupt }, seconds] = [this, Math.round((Date.now() - began) / 1000)];
      this.steps.push({ step, outcome, interrupt, seconds });
      console.log(
        `spec ${this.fate.index}, ${step}: ${outcome} in ${seconds} s${interrupt ? `, after ${interrupt}` : ""}`,
      );
    }
  }

  /** Runs a command to its end, after one run that is cut short if the seed says so. */
  private async change(kind: keyof typeof USUAL_MS, command: string, flags: string[] = [], step: string = kind) {
    const args = this.argsOf(command, "--yes", ...flags);
    const interrupt = this.fate.interruptOf(step);
    const uncut = interrupt && (await this.commands.interrupt(args, interrupt, USUAL_MS[kind]));
    if (uncut) return uncut;
    this.interrupt = interrupt?.kind;
    const result = await this.commands.hawser(args);
    // A killed engine leaves a remote state locked, and the user is told how to free it.
    const [, root, lock] = /-chdir=(\S+) force-unlock (\S+)/.exec(result.all) ?? [];
    if (!root || !lock || interrupt?.kind !== "SIGKILL of all") return result;
    await this.commands.engine([`-chdir=${root}`, "force-unlock", "-force", lock]);
    return this.commands.hawser(args);
  }

  private async start() {
    this.write(this.spec);
    requireSuccess(await this.change("first apply", "apply"));
    writeFileSync(this.pathOf(`${this.id}.kubeconfig`), await this.succeed("kubeconfig", "--print"));
    const items = [claim("data", WORKLOAD.storageClass), this.workload()];
    await this.commands.kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    await this.requireHealth();
  }

  /** Returns why the edit was refused, if it was. */
  private async edit(name: string) {
    const edited = { ...this.spec, ...EDITS[name](this.spec) };
    const before = await this.standing();
    this.write(edited);
    const result = await this.change("edit", "apply", [], name);
    const { exitCode, all } = result;
    if (exitCode === 0) {
      requireSuccess(result);
      this.spec = edited;
      return this.requireHealth();
    }
    const isRefusal = exitCode === 2 || /Nothing was changed|^\S+\.yaml:\d+/m.test(all);
    if (!isRefusal) requireSuccess(result);
    if ((await this.standing()) !== before) throw new Error("The edit was refused, and yet something changed.");
    this.write(this.spec);
    return `refused (${all.match(/Stopped by (.*?)\./)?.[1] ?? "at its line"})`;
  }

  private planWithStateLost() {
    return withStateLost(this.sandbox.directory, this.id, () => this.requireAdoption(SET_AGAIN));
  }

  private async requireAdoption(exemptTypes?: readonly string[]) {
    const others = besidesAdopting(await this.succeed("plan", "--format", "json"), exemptTypes);
    if (others.length > 0) throw new Error(`The plan does more than adopt:\n${JSON.stringify(others, null, 2)}`);
  }

  private async destroy() {
    if (this.spec.controlPlane.deletionProtection) {
      this.write({ ...this.spec, controlPlane: { ...this.spec.controlPlane, deletionProtection: false } });
      await this.succeed("apply", "--yes");
    }
    requireSuccess(await this.change("destroy", "destroy", ["--delete-data"]));
    const left = await leftIn(this.sandbox, this.spec);
    if (left.length > 0) throw new Error(`destroy left these: ${left.join(", ")}`);
  }

  private async roundTrip() {
    await this.step("release", async () => {
      const result = await this.change("release", "release");
      // An interrupt can come when all is done but the last word.
      if (!(this.interrupt && result.all.includes("nothing to release"))) requireSuccess(result);
    });
    await this.step("take-over", () => this.takeOver());
  }

  /** The imported spec's plan must only adopt, and its apply must restart no pod and leave nothing to do. */
  private async takeOver() {
    const { name, region, charts = {} } = this.spec;
    const controllers = Object.entries(RELEASES).flatMap(([key, release]) => (this.spec[key] ? release : []));
    const sources = [...controllers, ...Object.keys(charts)].flatMap((one) => ["--chart", `${one}=${archiveFor(one)}`]);
    this.id = `${this.id}-imported`;
    const where = ["--cluster", name, "--region", region, "--out", `${this.id}.yaml`];
    await this.commands.succeed(["import", ...where, ...sources, "--sandbox"]);
    await this.requireAdoption();
    const pods = () => this.commands.kubectl(["get", "pods", "-A", "-o", "name"]);
    const before = await pods();
    requireSuccess(await this.change("take-over", "apply"));
    if ((await pods()) !== before) throw new Error(`The take-over restarted pods. These ran before:\n${before}`);
    await this.succeed("plan", "--detailed-exitcode");
  }

  private workload() {
    const { region, network } = this.spec;
    const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    const inEcr = [{ name: "app", image: `123456789012.dkr.ecr.${region}.${domain}/app:1` }];
    return deployment("soak", {
      serviceAccountName: "soak",
      nodeSelector: { soak: "yes" },
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      ...(network.nat === "none" && { containers: inEcr }),
    });
  }

  /** All that a refusal must leave as it was. The engine stores its state after any change in AWS. */
  private async standing() {
    const state = readFileSync(this.pathOf(`.hawser/sandbox/specs/${this.id}/terraform/terraform.tfstate`), "utf8");
    const columns = "custom-columns=NAME:.metadata.name,UID:.metadata.uid,DATA:.data,ANNOTATIONS:.metadata.annotations";
    return (
      state + (await this.commands.kubectl(["get", "storageclasses,serviceaccounts,nodes,pods", "-A", "-o", columns]))
    );
  }

  private async requireHealth() {
    await this.requireRestart();
    await this.succeed("plan", "--detailed-exitcode");
    await this.requireQuietDoctor();
  }

  private async requireRestart() {
    await this.commands.kubectl(["delete", "pods", "-l", "app=soak"]);
    const runs = async () => {
      const { items } = JSON.parse(await this.commands.kubectl(["get", "pods", "-l", "app=soak", "-o", "json"]));
      return items.some(
        ({ spec, status }) =>
          status.containerStatuses?.[0].ready &&
          /AWS_ROLE_ARN|AWS_CONTAINER_CREDENTIALS/.test(JSON.stringify(spec.containers)),
      );
    };
    if (await waitFor(runs, 3)) return;
    const described = await this.commands.kubectl(["describe", "pods,pvc"]);
    throw new Error(`The pod did not start again with its role:\n${described}`);
  }

  /** Quiet means that it saw everything, and says nothing but the warnings that `check` gave of the spec itself. */
  private async requireQuietDoctor() {
    const { findings, unseen } = JSON.parse(await this.succeed("doctor", "--format", "json"));
    const checked =
      findings.length > 0 && (await this.commands.hawser(["check", `${this.id}.yaml`, "--format", "json"]));
    const foreseen = checked ? JSON.parse(checked.stdout).findings.map(({ rule }) => rule) : [];
    const news = [...findings.filter(({ rule }) => !foreseen.includes(rule)), ...unseen];
    if (news.length > 0) throw new Error(`doctor is not quiet:\n${JSON.stringify(news, null, 2)}`);
  }

  private write(spec: object) {
    writeFileSync(this.pathOf(`${this.id}.yaml`), stringify(withLocalCharts(spec), { aliasDuplicateObjects: false }));
  }

  private pathOf(name: string) {
    return join(this.sandbox.directory, name);
  }

  private argsOf(command: string, ...flags: string[]) {
    return [command, `${this.id}.yaml`, ...flags, "--sandbox"];
  }

  private succeed(command: string, ...flags: string[]) {
    return this.commands.succeed(this.argsOf(command, ...flags));
  }
}

function requireSuccess({ exitCode, all }: { exitCode?: number; all: string }) {
  if (exitCode !== 0) throw new Error(`The command exited with ${exitCode}.`);
  const alarm = /^error .*|.* is not proved\..*|^\(node:.*/m.exec(all);
  if (alarm) throw new Error(`The command worked, and yet it said: ${alarm}`);
}
