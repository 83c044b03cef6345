import { HawserError } from "../../values/failure.ts";
import type { NoAnswer } from "../http/transport.ts";

/** The API server gave no answer at all. */
export class KubeUnreachable extends HawserError {
  override readonly name = "KubeUnreachable";
  readonly reason: NoAnswer["reason"];

  constructor(cluster: string, silence: NoAnswer) {
    const route = silence.proxied
      ? "If the endpoint is private, add its host to NO_PROXY and run this from inside its network."
      : "If the endpoint is private, or open only to some addresses, run this from a network that may reach it.";
    const certificate = "Something other than the cluster answered. Add its host to NO_PROXY, or set AWS_CA_BUNDLE.";
    const cure = silence.reason === "certificate" ? certificate : route;
    super("operation", `Cannot reach the API server of cluster ${cluster} at ${silence.message}. ${cure}`);
    this.reason = silence.reason;
  }
}

/** The body of the API server's refusal. */
export interface Status {
  readonly message?: string;
  readonly reason?: string;
  readonly details?: { readonly causes?: readonly { reason?: string; message?: string; field?: string }[] };
}

/** The API server answered, and refused. */
export class KubeError extends HawserError {
  override readonly name: string = "KubeError";
  readonly code: number;
  readonly status: Status;

  constructor(code: number, status: Status, message: string) {
    super("operation", message);
    this.code = code;
    this.status = status;
  }
}

/** 401: the cluster does not know the caller. */
export class KubeUnauthorized extends KubeError {
  override readonly name = "KubeUnauthorized";
}

/** 403: the cluster knows the caller, who lacks a right. */
export class KubeForbidden extends KubeError {
  override readonly name = "KubeForbidden";
}

export function refusal(cluster: string, code: number, status: Status): KubeError {
  const said = (status.message ?? `HTTP ${code}`).replace(/\.$/, "");
  if (code === 401) {
    return new KubeUnauthorized(
      code,
      status,
      `Cluster ${cluster} does not accept your AWS identity (401). Renew your credentials if they have expired; otherwise it needs an access entry or an aws-auth row.`,
    );
  }
  if (code === 403) return new KubeForbidden(code, status, `Cluster ${cluster} forbids this (403): ${said}.`);
  return new KubeError(code, status, `Cluster ${cluster} refused a request (${code}): ${said}.`);
}

export function hasCode(error: unknown, ...codes: number[]): error is KubeError {
  return error instanceof KubeError && codes.includes(error.code);
}
