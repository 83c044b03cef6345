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

/** The process that holds the state of every service but EKS and STS. */
export class Moto {
  private readonly port: number;
  private readonly onChange: () => void;
  private readonly opened = new Map<string, Promise<unknown>>();
  private snapshot: Promise<View> | undefined;

  private constructor(port: number, onChange: () => void) {
    this.port = port;
    this.onChange = onChange;
  }

  static async start(programs: string, events: { onChange(): void; onExit(): void }): Promise<Moto> {
    const script = join(dirname(createRequire(import.meta.url).resolve("#cli")), "moto", "server.py");
    const child = spawn(join(programs, "python"), [script], { env: SETTINGS, stdio: ["pipe", "pipe", "inherit"] });
    child.once("exit", events.onExit);
    const [port] = await once(child.stdout, "data");
    return new Moto(Number(String(port)), events.onChange);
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
    this.onChange();
  }

  /** Never older than the last change. */
  view(): Promise<View> {
    this.snapshot ??= this.ask<View>("snapshot").catch((error) => {
      this.snapshot = undefined;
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
}
