import { randomUUID } from "node:crypto";
import { XMLBuilder } from "fast-xml-parser";
import type { HttpAnswer } from "../account/moto.ts";

export class AwsError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export function invalidParameter(message: string): AwsError {
  return new AwsError(400, "InvalidParameterException", message);
}

export function invalidRequest(message: string): AwsError {
  return new AwsError(400, "InvalidRequestException", message);
}

export function notFound(message: string): AwsError {
  return new AwsError(404, "ResourceNotFoundException", message);
}

export function inUse(message: string): AwsError {
  return new AwsError(409, "ResourceInUseException", message);
}

/** A client's fault by its status, so that no SDK spends minutes retrying it. */
export function notModelled(what: string): AwsError {
  return new AwsError(400, "NotModelledBySandbox", `The sandbox does not model ${what}.`);
}

const QUERY_SERVICES = ["iam", "sts", "autoscaling", "elasticloadbalancing", "route53"];

export function throttled(service: string): AwsError {
  if (service === "ec2") return new AwsError(503, "RequestLimitExceeded", "Request limit exceeded.");
  if (service === "s3") return new AwsError(503, "SlowDown", "Please reduce your request rate.");
  if (service === "eks") return new AwsError(429, "TooManyRequestsException", "Too Many Requests");
  return new AwsError(400, QUERY_SERVICES.includes(service) ? "Throttling" : "ThrottlingException", "Rate exceeded");
}

export function xmlAnswer(document: object, status = 200): HttpAnswer {
  return { status, headers: { "content-type": "text/xml" }, body: new XMLBuilder().build(document) };
}

/** AWS's JSON protocols write a time as seconds. */
export function jsonAnswer(value: object, status = 200): HttpAnswer {
  const body = JSON.stringify(value, function (this: Record<string, unknown>, key, entry) {
    const original = this[key];
    return original instanceof Date ? original.getTime() / 1000 : entry;
  });
  return { status, headers: { "content-type": "application/json", "x-amzn-requestid": randomUUID() }, body };
}

export function errorAnswer(service: string, { status, code, message }: AwsError): HttpAnswer {
  const error = { Code: code, Message: message };
  if (service === "ec2") return xmlAnswer({ Response: { Errors: { Error: error }, RequestID: randomUUID() } }, status);
  if (service === "s3") return xmlAnswer({ Error: error }, status);
  if (QUERY_SERVICES.includes(service)) {
    return xmlAnswer({ ErrorResponse: { Error: { Type: "Sender", ...error }, RequestId: randomUUID() } }, status);
  }
  const answer = jsonAnswer({ __type: code, message, Message: message }, status);
  return { ...answer, headers: { ...answer.headers, "x-amzn-errortype": code } };
}
