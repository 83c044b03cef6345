// Plays CloudFormation and Lambda: it hands synthesized resources to the bundled functions as events.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { createRole } from "../support/bare-cluster.ts";
import type { TestSandbox } from "../support/sandbox.ts";
import { ENV, type synthesize } from "./scenario.ts";
import { useStandIns } from "./stand-ins.ts";

type Synthesized = ReturnType<typeof synthesize>;

export const arnOf = (role: string) => `arn:aws:iam::${ENV.account}:role/${role}`;
const stackIdOf = (stack: string) =>
  `arn:aws:cloudformation:${ENV.region}:${ENV.account}:stack/${stack}/5b918d10-cd98-11ea-90d5-0a9cd3354c18`;

export function useDeployment(box: TestSandbox, cluster: () => any) {
  const standIns = useStandIns(box);
  const logins = new Map<string, object>();

  /** Fills in what CloudFormation would. A role is named for the construct that it belongs to. */
  function filled(value: any): any {
    if (Array.isArray(value)) return value.map(filled);
    if (typeof value !== "object") return value;
    const [name, argument] = Object.entries<any>(value)[0] ?? [];
    if (name === "Fn::Join") return filled(argument[1]).join(argument[0]);
    if (name === "Fn::Base64") return Buffer.from(filled(argument)).toString("base64");
    if (!/^(Ref$|Fn::)/.test(name ?? ""))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, filled(item)]));
    const target = String(argument);
    const role = /(Workers|Batch|Checkout|Till|Handler|Managed)Role\w+,Arn$/.exec(target)?.[1];
    if (role) return arnOf(role);
    if (target === "AWS::Partition") return "aws";
    if (target === "AWS::StackId") return stackIdOf("Data");
    if (/Queue\w+,Arn$/.test(target)) return `arn:aws:sqs:${ENV.region}:${ENV.account}:notices`;
    if (/Endpoint/.test(target)) return cluster().endpoint;
    if (/certificateauthority/.test(target)) return cluster().certificateAuthority.data;
    throw new Error(`Nothing stands for ${JSON.stringify(value)}.`);
  }

  /** A function has only the rights and the entry that its templates give it. */
  async function makeRole(RoleName: "Handler" | "Account", app: Synthesized, stacks: string[]) {
    const { iam, eks, sts } = box.aws();
    const RoleArn = await createRole(box, RoleName, { AWS: `arn:aws:iam::${ENV.account}:root` });
    const own = (type: string) =>
      stacks
        .flatMap((stack) => app.properties(stack, type))
        .filter(({ Roles, PrincipalArn }) =>
          new RegExp(`"Hawser[0-9A-F]{8}${RoleName}Role`).test(JSON.stringify(Roles ?? PrincipalArn)),
        );
    for (const { PolicyName, PolicyDocument } of own("AWS::IAM::Policy"))
      await iam.putRolePolicy({ RoleName, PolicyName, PolicyDocument: JSON.stringify(filled(PolicyDocument)) });
    for (const { ClusterName, PrincipalArn, AccessPolicies } of filled(own("AWS::EKS::AccessEntry").slice(0, 1))) {
      const entry = { clusterName: ClusterName, principalArn: PrincipalArn };
      await eks.createAccessEntry(entry);
      for (const { PolicyArn, AccessScope } of AccessPolicies)
        await eks.associateAccessPolicy({ ...entry, policyArn: PolicyArn, accessScope: { type: AccessScope.Type } });
    }
    const { AccessKeyId, SecretAccessKey, SessionToken } = (
      await sts.assumeRole({ RoleArn, RoleSessionName: "function" })
    ).Credentials!;
    logins.set(RoleName, {
      AWS_ACCESS_KEY_ID: AccessKeyId,
      AWS_SECRET_ACCESS_KEY: SecretAccessKey,
      AWS_SESSION_TOKEN: SessionToken,
    });
  }

  /** Runs the asset of the cloud assembly, far from any node_modules. Returns its log, whose last line is its result. */
  async function invoke(app: Synthesized, entry: "handler" | "account" | "nodes", event: object, seconds = 90) {
    const [{ Metadata }] = app.resources("Data", "AWS::Lambda::Function");
    const code = pathToFileURL(join(app.folder, Metadata["aws:asset:path"], "index.mjs"));
    const call = `(await import("${code}")).${entry}(JSON.parse(process.argv[1]), { getRemainingTimeInMillis: () => ${seconds * 1000} })`;
    const args = ["--input-type=module", "--eval", `console.log(JSON.stringify(await ${call}))`, JSON.stringify(event)];
    const login = logins.get(entry === "account" ? "Account" : "Handler");
    const env = { ...box.sandbox.env, ...standIns.env(), AWS_REGION: ENV.region, ...login };
    return String((await box.run(process.execPath, args, { env })).stdout);
  }

  /** What the function puts at the response URL. */
  async function answerTo(app: Synthesized, event: any) {
    const answers: any[] = [];
    const s3 = createServer(async (request, response) => {
      answers.push({ method: request.method, ...((await json(request)) as object) });
      response.end();
    }).listen(0, "127.0.0.1");
    await once(s3, "listening");
    const ResponseURL = `http://127.0.0.1:${(s3.address() as any).port}/answer?X-Amz-Signature=unlogged`;
    const entry = event.ResourceType === "Custom::HawserObjects" ? "handler" : "account";
    const log = await invoke(app, entry, { ...event, ResponseURL }).finally(() => s3.close());
    expect(log).not.toContain("unlogged");
    expect(answers).toHaveLength(1);
    return answers[0];
  }

  /** One custom resource through its life, found by its logical id or its properties. Each step gives its outcome. */
  function resource(first: Synthesized, stack: string, pattern: RegExp) {
    let last: { PhysicalResourceId: string; OldResourceProperties: object } | undefined;
    return async (RequestType: "Create" | "Update" | "Delete", app = first, overrides = {}) => {
      const [id, { Type, Properties }] = Object.entries<any>(app.template(stack).Resources).find(
        ([id, { Type, Properties }]) =>
          Type.startsWith("Custom::Hawser") && pattern.test(`${id} ${JSON.stringify(Properties)}`),
      )!;
      const ResourceProperties = filled({ ...Properties, ServiceToken: "the function", ...overrides });
      const names = { StackId: stackIdOf(stack), RequestId: randomUUID(), LogicalResourceId: id };
      const known =
        RequestType === "Update" ? last : RequestType === "Delete" && { PhysicalResourceId: last!.PhysicalResourceId };
      const answer = await answerTo(app, { ...names, RequestType, ResourceType: Type, ResourceProperties, ...known });
      expect(answer).toMatchObject({ method: "PUT", ...names });
      // A new id would make CloudFormation delete what the update has just applied.
      if (RequestType !== "Create") expect(answer.PhysicalResourceId).toBe(last!.PhysicalResourceId);
      last = { PhysicalResourceId: answer.PhysicalResourceId, OldResourceProperties: ResourceProperties };
      return [answer.Status, answer.Reason, ...Object.values(answer.Data ?? {})]
        .filter((part) => part !== undefined)
        .join(": ");
    };
  }

  return { filled, makeRole, invoke, resource, stack: standIns.stack };
}
