import { HawserError, messageOf } from "../../values/failure.ts";
import type { NoAnswer } from "../http/transport.ts";

const NOT_FOUND = /NotFound|^NoSuchEntity|^QueueDoesNotExist|NonExistentQueue/;
const ACCESS_DENIED = /^(AccessDenied|UnauthorizedOperation|AuthorizationError)/;
const THROTTLED = /^(Throttl|TooManyRequests|RequestLimitExceeded)/;
const EXPIRED = /^(ExpiredToken|RequestExpired)/;
const REFUSED_KEYS = /^(InvalidClientTokenId|UnrecognizedClient|AuthFailure|SignatureDoesNotMatch|InvalidSignature)/;

/** AWS's code for an error, such as `DependencyViolation`. */
export function errorCode(error: unknown): string {
  return error instanceof Error ? error.name : "";
}

export function isNotFound(error: unknown): boolean {
  return NOT_FOUND.test(errorCode(error));
}

export function isAccessDenied(error: unknown): boolean {
  return ACCESS_DENIED.test(errorCode(error));
}

export function isThrottled(error: unknown): boolean {
  return THROTTLED.test(errorCode(error));
}

/** The call's result, or undefined if AWS says that the thing does not exist. A denial is still thrown. */
export async function unlessNotFound<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** The call's result, or undefined if the caller may not make it. */
export function unlessDenied<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => (isAccessDenied(error) ? undefined : Promise.reject(error)));
}

/** Turns a failure that no call could survive into one sentence with its cure. Any other is returned as it is. */
export function explained(error: unknown): unknown {
  if (isNoAnswer(error)) return unreachable(error);
  const code = errorCode(error);
  const message = messageOf(error);
  if (/^Signature (expired|not yet current)/.test(message)) {
    return new HawserError("operation", "AWS refused the time on the request: set this machine's clock right.");
  }
  if (EXPIRED.test(code) || /security token included in the request is expired/.test(message)) {
    return new HawserError("operation", "Your AWS credentials have expired: renew them and run the command again.");
  }
  if (REFUSED_KEYS.test(code)) {
    return new HawserError(
      "operation",
      `AWS does not accept your credentials (${code}): check the keys or the profile, and that the region is enabled.`,
    );
  }
  return error;
}

export function credentialsFailure(error: unknown, profile: string | undefined): HawserError {
  const known = explained(error);
  if (known instanceof HawserError) return known;
  const message = messageOf(error).split("\n")[0]?.replace(/\.$/, "") ?? "";
  if (/sso/i.test(message) && /expired|invalid|not found/.test(message)) {
    const login = profile ? `aws sso login --profile ${profile}` : "aws sso login";
    return new HawserError("operation", `Your AWS SSO session has ended: run \`${login}\` and try again.`);
  }
  if (!message.startsWith("Could not load credentials from any providers")) {
    return new HawserError("operation", `AWS credentials could not be loaded: ${message}.`);
  }
  return new HawserError(
    "operation",
    profile
      ? `The AWS profile "${profile}" does not exist or has no credentials: check its name in ~/.aws/config.`
      : "No AWS credentials were found: set AWS_PROFILE or AWS_ACCESS_KEY_ID, or pass --sandbox to try without an account.",
  );
}

// By name, since importing the class would load the HTTP library for `hawser token`.
function isNoAnswer(error: unknown): error is NoAnswer {
  return errorCode(error) === "NoAnswer";
}

function unreachable(silence: NoAnswer): HawserError {
  const route = silence.proxied ? "check the proxy and NO_PROXY" : "check the network and region, or set HTTPS_PROXY";
  const cure = silence.reason === "certificate" ? "set AWS_CA_BUNDLE to the authority that signs for it" : route;
  return new HawserError("operation", `Cannot reach AWS at ${silence.message}: ${cure}.`);
}
