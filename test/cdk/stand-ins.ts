// What the sandbox lacks of the services around the functions: CloudFormation, and Auto Scaling's lifecycle hooks.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll } from "vitest";
import type { TestSandbox } from "../support/sandbox.ts";

const xml = (action: string, result = "") =>
  `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`;

/**
 * An instance in Standby runs on while its group replaces it, as one in Terminating:Wait does. So it is reported as
 * that, and is ended when its hook is completed.
 */
export function useStandIns(box: TestSandbox) {
  const stack = { status: "UPDATE_IN_PROGRESS", resources: new Map<string, string>(), signals: [] as string[] };
  const answers = {
    DescribeStacks: () => `<Stacks><member><StackStatus>${stack.status}</StackStatus></member></Stacks>`,
    DescribeStackResource: ({ LogicalResourceId }) =>
      stack.resources.has(LogicalResourceId)
        ? `<StackResourceDetail><ResourceStatus>CREATE_COMPLETE</ResourceStatus><PhysicalResourceId>${stack.resources.get(LogicalResourceId)}</PhysicalResourceId></StackResourceDetail>`
        : undefined,
    SignalResource: ({ LogicalResourceId, UniqueId, Status }) => {
      stack.signals.push(`${LogicalResourceId} ${UniqueId} ${Status}`);
      return "";
    },
    CompleteLifecycleAction: async ({ InstanceId }) => {
      await box
        .aws()
        .autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: false });
      return "";
    },
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const input = Object.fromEntries(new URLSearchParams(body));
    const answer = answers[input.Action!];
    if (answer) {
      const result = await answer(input);
      response.statusCode = result === undefined ? 400 : 200;
      response.end(
        result === undefined
          ? "<ErrorResponse><Error><Code>ValidationError</Code></Error></ErrorResponse>"
          : xml(input.Action!, result),
      );
      return;
    }
    const call = forward(box.sandbox.env.AWS_ENDPOINT_URL!, { method: "POST", headers: request.headers }).end(body);
    const [passed] = await once(call, "response");
    response.statusCode = passed.statusCode;
    response.end((await text(passed)).replaceAll(">Standby<", ">Terminating:Wait<"));
  });
  beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => void server.close());
  const url = () => `http://127.0.0.1:${(server.address() as any).port}`;
  return { stack, env: () => ({ AWS_ENDPOINT_URL_CLOUDFORMATION: url(), AWS_ENDPOINT_URL_AUTO_SCALING: url() }) };
}
