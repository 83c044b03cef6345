import { setTimeout as sleep } from "node:timers/promises";
import { addressOf, connectKube, type Kube } from "../../clients/kube/index.ts";
import { notesOn } from "../../design/notes.ts";
import type { InstallProof } from "../../installs/install-all.ts";
import type { InstallsPlan } from "../../installs/plan-installs.ts";
import { lockRunningReleases } from "../../lookups/releases.ts";
import { applyState } from "../../reconcile/index.ts";
import { inStep } from "../../values/events.ts";
import { awaitAccess } from "../gate.ts";
import type { Half } from "../installs.ts";
import { besideInstalls, install, installEarly, uninstall } from "../installs.ts";
import { filled, type Observed, observe } from "../planning/observed.ts";
import type { Prepared } from "../planning/prepare.ts";
import { finishTakeOver } from "../recovery/take-over.ts";
import type { Run } from "../run.ts";
import { makeSpotRole } from "../spot-role.ts";
import type { Step } from "../steps/step.ts";
import { shrinkAutoMode } from "./auto-mode.ts";
import { proveCompute } from "./compute-proof.ts";
import type { Diagnostician } from "./diagnostician.ts";
import { applyPart, removeCluster } from "./engine-part.ts";
import { enterCluster } from "./enter.ts";
import { applyKubernetes } from "./kubernetes-pass.ts";
import { NewAssociations } from "./new-associations.ts";
import { awaitNodes, drainGroups, removeEntries, resizeGroups, rollGroups } from "./node-changes.ts";
import { type Proof, prove } from "./proof.ts";

export interface Outcome {
  /** Absent if only one half was applied. */
  readonly proof?: Proof;
  /** What is left for the user to know or to do. */
  readonly notes: readonly string[];
}

/** IAM gives no sign of it. This is what terraform-aws-eks waits. */
const ROLE_SPREADS_MS = 20_000;

/** Carries out the steps of a plan, and decides nothing. */
export class StepTaker {
  private readonly run: Run;
  private readonly prepared: Prepared;
  private readonly diagnostician: Diagnostician;
  /** Undefined once the engine has changed things. */
  private observed: Observed | undefined;
  private readonly notes: string[] = [];
  private readonly associations = new NewAssociations();
  private proof: Proof | undefined;
  /** Planned anew on entering a cluster that the plan could not read. */
  private installs: InstallsPlan;
  private installed: readonly InstallProof[] = [];

  constructor(run: Run, prepared: Prepared, diagnostician: Diagnostician) {
    this.run = run;
    this.prepared = prepared;
    this.diagnostician = diagnostician;
    this.observed = prepared.observed;
    this.installs = prepared.changes.installs;
  }

  async takeAll(): Promise<Outcome> {
    for (const step of this.prepared.steps) await this.take(step);
    const { design, observed } = this.prepared;
    // In a cluster that ran before, whoever applies is about to restart pods for their new role.
    if (observed.cluster) await this.associations.untilTheyWork(this.run.signal);
    const released = await lockRunningReleases(this.run, design, (await this.now()).state);
    if (!this.prepared.changes.only) finishTakeOver({ ...this.run.project, plannedLock: undefined });
    this.run.journal.clear();
    const notes = [...(await this.fill(notesOn(design))), ...released, ...this.notes];
    return { ...(this.proof && { proof: this.proof }), notes };
  }

  private async take(step: Step): Promise<unknown> {
    const { run, prepared, diagnostician } = this;
    const { design } = prepared;
    const { resizes, rolls, drains } = prepared.changes.nodeWork;
    const isNamed = ({ name }: { readonly name: string }): boolean => "groups" in step && step.groups.includes(name);
    switch (step.kind) {
      case "remove-cluster":
        this.observed = undefined;
        return removeCluster(run, prepared, step.targets);
      case "engine":
        this.observed = undefined;
        return applyPart(run, prepared, step, diagnostician, (...event) => this.associations.notice(...event));
      case "enter":
        this.installs = await enterCluster(await this.half(), prepared, await this.kube());
        return undefined;
      case "uninstall":
        return this.uninstall(step.waves.flat());
      case "install-early":
        await this.associations.untilTheyWork(run.signal);
        return this.notes.push(
          ...(await installEarly(await this.half(), await this.kube(), this.installs, step.names, this.onLate)),
        );
      case "spot-role":
        return this.notes.push(...(await makeSpotRole(run.aws)));
      case "let-roles-spread":
        return sleep(ROLE_SPREADS_MS, undefined, { signal: run.signal });
      case "prove-pools":
        return inStep(run.emit, "Prove the pools", () => proveCompute(design, diagnostician, run.signal));
      case "shrink-auto-mode": {
        const { cluster, kube } = await this.now();
        this.observed = undefined;
        return shrinkAutoMode(run, design, { cluster, kube: prepared.changes.only ? undefined : kube });
      }
      case "install":
        await this.associations.untilTheyWork(run.signal);
        return this.install();
      case "gate":
        return design.gate && applyState(await this.kube(), await this.fill(design.gate), { prune: false });
      case "resize":
        return resizeGroups(
          run,
          await this.now(),
          resizes.filter(({ group }) => isNamed(group)),
        );
      case "await":
        return awaitNodes(run, await this.now(), design.groups.filter(isNamed), diagnostician);
      case "roll":
        return rollGroups(run, await this.now(), rolls.filter(isNamed), diagnostician);
      case "drain":
        return drainGroups(run, await this.now(), drains.filter(isNamed));
      case "remove-entries":
        return removeEntries(run, step.principals);
      case "kubernetes":
        return this.applyKubernetes();
      case "prove":
        this.proof = {
          ...(await prove(run, design, await this.now(), await this.kube(), diagnostician)),
          installs: this.installed,
        };
        return undefined;
    }
  }

  private async applyKubernetes(): Promise<void> {
    const { run, prepared } = this;
    const kube = await this.kube();
    await awaitAccess(kube, run.signal, (await this.now()).cluster);
    const neighbours = besideInstalls(prepared.design, this.installs);
    this.notes.push(
      ...(await applyKubernetes(kube, await this.fill(prepared.design.kubernetes), run.emit, neighbours)),
    );
  }

  /** A plan that could not read the cluster names none, and then all go that have left the spec. */
  private async uninstall(names: readonly string[]): Promise<void> {
    const claims = this.installs.removals.filter(({ name }) => names.length === 0 || names.includes(name));
    this.notes.push(...(await uninstall(await this.half(), claims, this.installs)));
  }

  private readonly onLate = (name: string): Promise<void> => this.diagnostician.consider([name]);

  private async install(): Promise<void> {
    const { proofs, notes } = await install(await this.half(), this.installs, this.onLate);
    this.installed = proofs;
    this.notes.push(...notes);
  }

  private async half(): Promise<Half> {
    const { design, request, consent } = this.prepared;
    return { ...this.run, ...(await this.now()), design, deleteData: request.deleteData, losses: consent.losses };
  }

  private async now(): Promise<Observed> {
    this.observed ??= await observe(this.run);
    return this.observed;
  }

  private async kube(): Promise<Kube> {
    const { kube, cluster = {} } = await this.now();
    return kube ?? connectKube(this.run.aws, addressOf(cluster));
  }

  private async fill<T>(value: T): Promise<T> {
    return filled(value, this.run, this.prepared.design, await this.now());
  }
}
