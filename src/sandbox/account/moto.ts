import { spawn } from "node:child_process";
import { once } from "node:events";
import { type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { OPERATOR } from "../protocol.ts";
import { publicImages } from "./images.ts";
import type { View } from "./view.ts";

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer | string;
}

export interface HttpAnswer {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer | string;
}

const SETTINGS = {
  MOTO_IAM_LOAD_MANAGED_POLICIES: "true",
  MOTO_EC2_LOAD_DEFAULT_AMIS: "false",
  MOTO_DISABLE_GLOBAL_CORS: "true",
  AWS_EC2_METADATA_DISABLED: "true",
  PYTHONNOUSERSITE: "1",
  PYTHONDONTWRITEBYTECODE: "1",
};

interface Owner {
  onChange(): void;
  onExit(): void;
  /** The account without what does not work yet. */
  propagated(view: View): View;
}

/** The process that holds the state of every service but EKS and STS. */
export class Moto {
  private readonly port: number;
  private readonly owner: Owner;
  private readonly opened = new Map<string, Promise<unknown>>();
  private snapshot: Promise<View> | undefined;
  private inEffect: Promise<View> | undefined;

  private constructor(port: number, owner: Owner) {
    this.port = port;
    this.owner = owner;
  }

  static async start(programs: string, owner: Owner): Promise<Moto> {
    const script = join(dirname(createRequire(import.meta.url).resolve("#cli")), "moto", "server.py");
    const child = spawn(join(programs, "python"), [script], { env: SETTINGS, stdio: ["pipe", "pipe", "inherit"] });
    child.once("exit", owner.onExit);
    const [port] = await once(child.stdout, "data");
    return new Moto(Number(String(port)), owner);
  }

  async forward({ method, url, headers, body }: HttpRequest): Promise<HttpAnswer> {
    const { "transfer-encoding": _chunked, expect: _expect, ...kept } = headers;
    const sized = { ...kept, "content-length": Buffer.byteLength(body) };
    const sent = request({ host: "127.0.0.1", port: this.port, method, path: url, headers: sized, agent: false });
    const [response] = (await once(sent.end(body), "response")) as [IncomingMessage];
    const { connection: _connection, "transfer-encoding": _encoding, ...answered } = response.headers;
    return { status: response.statusCode ?? 500, headers: answered, body: await buffer(response) };
  }

  /** Runs one of the operations in moto/ that only reads. */
  async ask<T>(operation: string, input: object = {}): Promise<T> {
    const url = `/_sandbox/${operation}`;
    const { status, body } = await this.forward({ method: "POST", url, headers: {}, body: JSON.stringify(input) });
    if (status !== 200) throw new Error(String(body));
    return JSON.parse(String(body));
  }

  async change<T>(operation: string, input: object): Promise<T> {
    try {
      return await this.ask(operation, input);
    } finally {
      this.changed();
    }
  }

  changed(): void {
    this.snapshot = undefined;
    this.propagated();
  }

  /** To be called when something has begun or ended its wait. */
  propagated(): void {
    this.inEffect = undefined;
    this.owner.onChange();
  }

  /** The account as nodes, pods and AWS's other services meet it. */
  view(): Promise<View> {
    this.inEffect ??= this.latest().then(this.owner.propagated);
    return this.inEffect;
  }

  /** Never older than the last change. */
  latest(): Promise<View> {
    this.snapshot ??= this.ask<View>("snapshot").catch((error) => {
      [this.snapshot, this.inEffect] = [undefined, undefined];
      throw error;
    });
    return this.snapshot;
  }

  /** Gives a region, on its first use, what every account has there. */
  async open(region: string): Promise<void> {
    if (!this.opened.has(region)) {
      const images = publicImages(region).map(({ id, name, traits }) => ({ id, name, traits }));
      this.opened.set(region, this.change("open_region", { region, operator: OPERATOR.role, images }));
    }
    await this.opened.get(region);
  }

  async empty(region: string): Promise<void> {
    await this.change("empty_region", { region });
    this.opened.delete(region);
  }
}
