import { expect, test } from "vitest";
import { endpointServiceName, serviceOfEndpoint } from "../../src/eks/endpoints.ts";
import { lockEndpoints } from "../../src/lookups/endpoints.ts";
import { designProject } from "../../src/project/design-project.ts";
import { projectOfObject } from "../../src/project/project.ts";
import { renderRoot } from "../../src/render/root.ts";
import { awsError, fakeAws } from "../doctor/fake-account.ts";
import { designOf } from "../support/examples.ts";

test.for([
  ["us-west-2", "ec2", "com.amazonaws.us-west-2.ec2"],
  ["cn-north-1", "ecr.api", "cn.com.amazonaws.cn-north-1.ecr.api"],
  ["cn-north-1", "s3", "com.amazonaws.cn-north-1.s3"],
  ["us-iso-east-1", "ec2", "gov.ic.c2s.us-iso-east-1.ec2"],
  ["us-iso-east-1", "sts", "com.amazonaws.us-iso-east-1.sts"],
  ["us-isob-east-1", "autoscaling", "gov.sgov.sc2s.us-isob-east-1.autoscaling"],
  ["eu-isoe-west-1", "ecr.dkr", "uk.adc-e.cloud.eu-isoe-west-1.ecr.dkr"],
  ["us-isof-south-1", "ecr.api", "gov.ic.hci.csp.us-isof-south-1.ecr.api"],
  ["us-isof-south-1", "ec2", "com.amazonaws.us-isof-south-1.ec2"],
])("in %s the endpoint for %s is %s", ([region, service, name]) => {
  expect(endpointServiceName(service, region)).toBe(name);
  expect(serviceOfEndpoint(name, region)).toBe(service);
});

test("a private service, and another region's, are none of the region's own", () => {
  const names = ["com.amazonaws.vpce.us-west-2.vpce-svc-0123", "com.amazonaws.us-east-1.sts"];
  expect(names.map((name) => serviceOfEndpoint(name, "us-west-2"))).toEqual([undefined, undefined]);
});

const [A, B, C] = ["us-west-2a", "us-west-2b", "us-west-2c"];
const LOGS = "com.amazonaws.us-west-2.logs";
const network = { zones: [A, B], endpoints: ["s3", "logs"] };

function lookUp(describeVpcEndpointServices, locked?, spec: object = { network }) {
  const project = projectOfObject({ name: "shop", region: "us-west-2", ...spec }, "/nowhere");
  const { aws } = fakeAws({ describeVpcEndpointServices });
  return lockEndpoints({ ...aws, region: project.spec.region }, project, designProject(project), locked);
}

const offering = (ServiceName, AvailabilityZones) => () => ({ ServiceDetails: [{ ServiceName, AvailabilityZones }] });

test("an endpoint goes only into the zones that offer it", async () => {
  const endpoints = await lookUp(offering(LOGS, [C, B]));
  expect(endpoints).toEqual({ logs: { name: LOGS, zones: [B, C] } });
  expect(renderRoot(designOf({ network }, { endpoints })).get("network.tf")).toMatch(
    /subnet_ids += \[aws_subnet.private\["us-west-2b"\].id\]/,
  );
});

test("where every zone offers it, the root is as with a lock that has no endpoints", async () => {
  const endpoints = await lookUp(offering(LOGS, [A, B, C]));
  expect(renderRoot(designOf({ network }, { endpoints }))).toEqual(renderRoot(designOf({ network })));
});

test("what is locked stays, and what may not be read stays unlocked", async () => {
  const locked = { logs: { name: LOGS, zones: [A] } };
  expect(await lookUp(offering(LOGS, [A, B]), locked)).toEqual(locked);
  expect(await lookUp(() => Promise.reject(awsError("UnauthorizedOperation")))).toBeUndefined();
});

test("the catalogue settles a name that may or may not have its partition's prefix", async () => {
  const name = "com.amazonaws.cn-north-1.sqs";
  const spec = { region: "cn-north-1", network: { endpoints: ["sqs"] } };
  expect(await lookUp(offering(name, ["cn-north-1a"]), {}, spec)).toMatchObject({ sqs: { name } });
});

test.for<[object, unknown, RegExp]>([
  [{ network }, () => ({}), /network.endpoints\[1\]: AWS offers no VPC endpoint for "logs" in us-west-2/],
  [{ network }, offering(LOGS, [C]), /network.endpoints\[1\]: .* Add one of us-west-2c/],
  [{ network: { nat: "none" } }, () => ({}), /network.nat: AWS offers no VPC endpoint for "ec2"/],
])("%j is refused where AWS has no such endpoint", async ([spec, answer, fault]) => {
  await expect(lookUp(answer, {}, spec)).rejects.toThrow(fault);
});
