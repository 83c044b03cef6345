import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { HawserError } from "../../values/failure.ts";
import { CONTROL_PATH, type DaemonRecord } from "../protocol.ts";
import type { SandboxFiles } from "./files.ts";

export async function readRecord(files: SandboxFiles): Promise<DaemonRecord | undefined> {
  try {
    return JSON.parse(await readFile(files.record, "utf8"));
  } catch {
    return undefined;
  }
}

export async function callDaemon<T>(
  daemon: DaemonRecord,
  name: string,
  input: object,
  timeoutMs = 120_000,
): Promise<T> {
  const { status, body } = await new Promise<{ status?: number; body: string }>((resolve, reject) => {
    const options = {
      method: "POST",
      agent: false,
      headers: { authorization: `Bearer ${daemon.secret}` },
      signal: AbortSignal.timeout(timeoutMs),
    };
    request(`${daemon.endpoint}${CONTROL_PATH}${name}`, options, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, body }), reject);
    })
      .on("error", reject)
      .end(JSON.stringify(input));
  });
  if (status !== 200) throw new HawserError("operation", `The sandbox refused the request: ${body}`);
  return JSON.parse(body);
}
