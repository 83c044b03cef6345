import { type ChildProcess, spawn } from "node:child_process";
import { mkdir, open, rm } from "node:fs/promises";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { DaemonSet, Deployment } from "kubernetes-types/apps/v1.d.ts";
import type {
  ConfigMap,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Service,
} from "kubernetes-types/core/v1.d.ts";
import type { Ingress } from "kubernetes-types/networking/v1.d.ts";
import {
  apiServerFlags,
  CONTROLLER_FLAGS,
  etcdFlags,
  type PlaneSettings,
  SCHEDULER_FLAGS,
  writeConfigs,
} from "./flags.ts";
import { FrontDoor, freePort, listenOnLoopback } from "./front-door.ts";
import { createKeys, type Keys } from "./keys.ts";
import { KubeClient } from "./kube-client.ts";
import { Watched } from "./watch.ts";

interface Parts {
  readonly programs: string;
  readonly folder: string;
  readonly keys: Keys;
  readonly settings: PlaneSettings;
  readonly hooks: Server;
  readonly door: FrontDoor;
  readonly endpoint: string;
}

const START_TIMEOUT_MS = 180_000;

/** A real etcd, API server, controller manager and scheduler. */
export class ControlPlane {
  readonly keys: Keys;
  readonly endpoint: string;
  readonly ports: PlaneSettings["ports"];
  /** Where the API server sends its webhooks, and all that it means for nodes. */
  readonly hooks: Server;
  readonly door: FrontDoor;
  /** Acts as EKS itself does. */
  readonly admin: KubeClient;
  readonly nodes = new Watched<Node>();
  readonly pods = new Watched<Pod>();
  readonly daemonSets = new Watched<DaemonSet>();
  readonly deployments = new Watched<Deployment>();
  readonly claims = new Watched<PersistentVolumeClaim>();
  readonly volumes = new Watched<PersistentVolume>();
  readonly services = new Watched<Service>();
  readonly ingresses = new Watched<Ingress>();
  /** Those of kube-system. */
  readonly configMaps = new Watched<ConfigMap>();
  /** Set once one of its programs has ended by itself. */
  failure: string | undefined;
  private readonly parts: Parts;
  private readonly children: ChildProcess[] = [];
  private readonly stopping = new AbortController();

  private constructor(parts: Parts) {
    this.parts = parts;
    this.keys = parts.keys;
    this.endpoint = parts.endpoint;
    this.ports = parts.settings.ports;
    this.hooks = parts.hooks;
    this.door = parts.door;
    this.admin = new KubeClient(this.ports.api, this.keys.authority, () => this.keys.adminToken);
  }

  /** Settles its address and keys, which takes a moment. `start` takes seconds. */
  static async prepare(programs: string, folder: string, wanted: Omit<PlaneSettings, "ports">): Promise<ControlPlane> {
    await mkdir(folder, { recursive: true });
    const keys = await createKeys(programs, folder);
    const hooks = createServer({ cert: keys.certificate, key: keys.privateKey, keepAliveTimeout: 120_000 });
    const ports = {
      hooks: await listenOnLoopback(hooks),
      api: await freePort(),
      etcd: await freePort(),
      peer: await freePort(),
    };
    const settings = { ...wanted, ports };
    await writeConfigs(folder, settings, keys.adminToken);
    const door = new FrontDoor(ports.api);
    const endpoint = `https://127.0.0.1:${await door.listen()}`;
    return new ControlPlane({ programs, folder, keys, settings, hooks, door, endpoint });
  }

  async start(onChange: () => void): Promise<void> {
    await this.run("etcd", etcdFlags(this.parts.settings));
    await this.run("kube-apiserver", apiServerFlags(this.parts.settings));
    await this.waitFor("/readyz");
    await this.run("kube-controller-manager", CONTROLLER_FLAGS);
    await this.run("kube-scheduler", SCHEDULER_FLAGS);
    await this.waitFor("/api/v1/namespaces/default/serviceaccounts/default");
    const watches = {
      "/api/v1/nodes": this.nodes,
      "/api/v1/pods": this.pods,
      "/api/v1/persistentvolumeclaims": this.claims,
      "/api/v1/persistentvolumes": this.volumes,
      "/apis/apps/v1/daemonsets": this.daemonSets,
      "/apis/apps/v1/deployments": this.deployments,
      "/api/v1/services": this.services,
      "/apis/networking.k8s.io/v1/ingresses": this.ingresses,
      "/api/v1/namespaces/kube-system/configmaps": this.configMaps,
    };
    for (const [path, watched] of Object.entries(watches))
      void watched.follow(this.admin, path, onChange, this.stopping.signal);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    for (const child of this.children) child.kill("SIGKILL");
    this.door.close();
    this.hooks.close().closeAllConnections();
    await rm(this.parts.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private async run(program: string, args: readonly string[]): Promise<void> {
    const { programs, folder } = this.parts;
    const logPath = join(folder, `${program}.log`);
    const log = await open(logPath, "a");
    if (!this.stopping.signal.aborted) {
      // A laxer collector trades some memory for a good part of the start-up time.
      const child = spawn(join(programs, program), args, {
        cwd: folder,
        env: { GOGC: "200" },
        stdio: ["ignore", log.fd, log.fd],
      });
      const fail = (): void => {
        this.failure ??= `${program} has ended. See ${logPath}.`;
      };
      this.children.push(child.on("exit", fail).on("error", fail));
    }
    await log.close();
  }

  private async waitFor(path: string): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      try {
        await this.admin.request("GET", path);
        return;
      } catch (error) {
        if (this.failure) throw new Error(this.failure);
        if (Date.now() > deadline) throw error;
        await sleep(150);
      }
    }
  }
}
