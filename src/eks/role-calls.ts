import { hidden } from "../iam/hidden.ts";
import { type Call, type CallScope, type Calls, callsIn, may, needs } from "./controllers/calls.ts";
import { type ControllerName, controllerNamed } from "./controllers/index.ts";
import { ipv6Calls } from "./controllers/vpc-cni.ts";

const OTHERS = {
  "vpc-cni-ipv6": ipv6Calls,
  "node-role": (arn) => [
    ...needs("ec2", "DescribeInstances"),
    ...needs("ecr", "GetAuthorizationToken"),
    ...needs("ecr", "BatchGetImage GetDownloadUrlForLayer", arn("ecr", "repository/", hidden())),
  ],
  "cluster-role": () => [
    ...needs("ec2", "DescribeInstances"),
    ...may("ec2", "DescribeAvailabilityZones DescribeSecurityGroups DescribeSubnets DescribeRouteTables DescribeVpcs"),
  ],
} satisfies Record<string, Calls>;

export type RoleUser = ControllerName | keyof typeof OTHERS;

/** The calls that upstream makes with a role. Roles are judged by these, never by Hawser's presets. */
export function callsOf(user: RoleUser, scope: CallScope): Call[] {
  const calls = controllerNamed(user)?.calls ?? (OTHERS as Readonly<Record<string, Calls>>)[user];
  return calls ? callsIn(scope, calls) : [];
}
