/** The IAM actions that a call needs, with their resources and condition keys, after AWS's Service Authorization Reference. */

import { requestTagContext } from "../../iam/request.ts";
import { nameInArn } from "../../values/arn.ts";
import { partitionOf } from "../../values/partition.ts";
import type { AwsAction } from "../account/rights.ts";
import { findKey, iamIn, regionIn, type Table, type View } from "../account/view.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import { type Asked, on, passing, requestTags, tagContext, withTagging } from "./asked.ts";
import type { Call } from "./call.ts";
import { ec2 } from "./ec2-actions.ts";

export async function actionsOf(world: World, view: View, call: Call): Promise<AwsAction[]> {
  const { service, action, region, input } = call;
  const asked: Asked = {
    ...{ ...call, world, view },
    field: (name) => String(input[name] ?? ""),
    arn: (resource, of = service) =>
      `arn:${partitionOf(region).name}:${of}:${of === "iam" ? "" : region}:${ACCOUNT}:${resource}`,
  };
  return (await BY_SERVICE[service]?.(asked)) ?? [{ action: `${service}:${action}` }];
}

async function iam(asked: Asked): Promise<AwsAction[]> {
  const { action, field, arn } = asked;
  const view = iamIn(asked.view, asked.region);
  if (action === "CreateServiceLinkedRole") return [linking(asked, field("AWSServiceName"))];
  const named = (kind: string, name: string, known: readonly string[]): string =>
    known.find((other) => other.includes(`:${kind}/`) && nameInArn(other) === name) ??
    arn(`${kind}${field("Path") || "/"}${name}`);
  const principals = view.principals.map((principal) => principal.arn);
  const role = field("RoleName") && named("role", field("RoleName"), principals);
  const [kind, resource] = Object.entries({
    InstanceProfile:
      field("InstanceProfileName") && named("instance-profile", field("InstanceProfileName"), view.instanceProfiles),
    Role: role,
    User: field("UserName") && named("user", field("UserName"), principals),
    // At creation IAM names only the issuer's host.
    OpenIDConnectProvider:
      field("OpenIDConnectProviderArn") || (field("Url") && arn(`oidc-provider/${field("Url").split("/")[2]}`)),
    Policy: field("PolicyArn") || (field("PolicyName") && named("policy", field("PolicyName"), [])),
  }).find(([, value]) => value) ?? ["", "*"];
  const context = {
    ...(kind === "InstanceProfile" && (await tagContext(asked, resource))),
    "iam:PermissionsBoundary": field("PermissionsBoundary") || null,
    "iam:PolicyARN": field("PolicyArn") || null,
  };
  const passed = action === "AddRoleToInstanceProfile" ? passing(role, "ec2.amazonaws.com") : [];
  return [...withTagging(asked, on(asked, resource, context), `Tag${kind}`), ...passed];
}

function linking(asked: Asked, service: string): AwsAction {
  const name = service === "spot.amazonaws.com" ? "AWSServiceRoleForEC2Spot" : "AWSServiceRoleFor*";
  return on(asked, asked.arn(`role/aws-service-role/${service}/${name}`), { "iam:AWSServiceName": service });
}

function eks(asked: Asked): AwsAction[] {
  const { action, input, field, arn } = asked;
  const cluster = field("clusterName") || field("name");
  const principal = `${field("principalArn").includes(":role/") ? "role" : "user"}/${ACCOUNT}/${nameInArn(field("principalArn"))}`;
  const part =
    (field("nodegroupName") && `nodegroup/${cluster}/${field("nodegroupName")}/id`) ||
    (field("addonName") && `addon/${cluster}/${field("addonName")}/id`) ||
    (field("fargateProfileName") && `fargateprofile/${cluster}/${field("fargateProfileName")}/id`) ||
    (field("capabilityName") && `capability/${cluster}/${capabilityType(asked)}/${field("capabilityName")}/id`) ||
    (field("principalArn") && `access-entry/${cluster}/${principal}/id`) ||
    ((field("associationId") || action === "CreatePodIdentityAssociation") &&
      `podidentityassociation/${cluster}/${field("associationId") || "id"}`);
  const whole = arn(`cluster/${cluster}`);
  const own = part && !action.startsWith("Create") ? arn(part) : whole;
  const resource = field("resourceArn") || (action === "CreateCluster" || !cluster ? "*" : own);
  const associations = (input.podIdentityAssociations ?? []) as { roleArn: string }[];
  const autoRole = (input.computeConfig as { nodeRoleArn?: string } | undefined)?.nodeRoleArn;
  const holder = action.includes("PodIdentity") ? "pods." : action.includes("Capability") ? "capabilities." : "";
  const nodeEntry = action === "CreateAccessEntry" && field("type").startsWith("EC2") ? input.principalArn : undefined;
  return [
    ...withTagging(asked, on(asked, resource), "TagResource", part ? arn(part) : whole),
    ...passing(input.roleArn, `${holder}eks.amazonaws.com`),
    ...[input.nodeRole, input.serviceAccountRoleArn, input.podExecutionRoleArn, autoRole, nodeEntry].flatMap((role) =>
      passing(role, "eks.amazonaws.com"),
    ),
    ...associations.flatMap(({ roleArn }) => passing(roleArn, "pods.eks.amazonaws.com")),
    ...(input.launchTemplate ? [{ action: "ec2:RunInstances", resource: arn("instance/*", "ec2") }] : []),
  ];
}

function capabilityType({ world, region, field }: Asked): string {
  const cluster = world.clusters.find((one) => one.region === region && one.name === field("clusterName"));
  return (cluster?.capabilities.get(field("capabilityName"))?.type ?? field("type")).toLowerCase();
}

async function autoscaling(asked: Asked): Promise<AwsAction[]> {
  const { action, input, field, arn, view, region } = asked;
  if (action.startsWith("Describe")) return [on(asked, "*")];
  const groups = Object.entries(regionIn(view, region).scalingGroups);
  const name =
    field("AutoScalingGroupName") ||
    field("Tags.member.1.ResourceId") ||
    (groups.find(([, { instanceIds }]) => instanceIds.includes(field("InstanceId")))?.[0] ?? "");
  const own = on(asked, arn(`autoScalingGroup:id:autoScalingGroupName/${name}`), await tagContext(asked, name));
  const launches = Object.keys(input).some((key) => key.includes("LaunchTemplate"));
  return [own, ...(launches ? [{ action: "ec2:RunInstances", resource: arn("instance/*", "ec2") }] : [])];
}

async function elasticfilesystem(asked: Asked): Promise<AwsAction[]> {
  const { field, arn } = asked;
  const id = field("AccessPointId") || field("FileSystemId") || field("ResourceId");
  const resource = arn(`${id.startsWith("fsap-") ? "access-point" : "file-system"}/${id || "*"}`);
  // The reference gives CreateFileSystem no resource.
  const own = on(asked, asked.action === "CreateFileSystem" ? "*" : resource, id ? await tagContext(asked, id) : {});
  return withTagging(asked, own, "TagResource", resource);
}

/** By the parameter that asks for it, how the actions on a setting of a bucket end. */
const BUCKET_SETTINGS: Table<string> = {
  versioning: "BucketVersioning",
  policy: "BucketPolicy",
  publicAccessBlock: "BucketPublicAccessBlock",
  encryption: "EncryptionConfiguration",
  lifecycle: "LifecycleConfiguration",
  tagging: "BucketTagging",
  location: "BucketLocation",
};

function s3({ action: method, http, region }: Asked): AwsAction[] {
  const [address = "", query] = http.url.split("?");
  const path = decodeURIComponent(address.slice(1)).replace(/\/$/, "");
  if (path === "") return [{ action: "s3:ListAllMyBuckets" }];
  const resource = `arn:${partitionOf(region).name}:s3:::${path}`;
  const verb = { GET: "Get", HEAD: "Get", DELETE: "Delete" }[method] ?? "Put";
  const [, setting] = Object.entries(BUCKET_SETTINGS).find(([name]) => new URLSearchParams(query).has(name)) ?? [];
  if (setting && !path.includes("/")) {
    // Of these, only a policy has an action of its own for deleting it.
    return [{ action: `s3:${verb === "Delete" && setting !== "BucketPolicy" ? "Put" : verb}${setting}`, resource }];
  }
  const action = path.includes("/")
    ? `${verb}Object`
    : ({ Get: "ListBucket", Delete: "DeleteBucket" }[verb] ?? "CreateBucket");
  return [{ action: `s3:${action}`, resource }];
}

function sqs(asked: Asked): AwsAction[] {
  const name = asked.field("QueueName") || asked.field("QueueUrl").replace(/.*\//, "");
  return withTagging(asked, on(asked, name ? asked.arn(name) : "*"), "TagQueue");
}

function events(asked: Asked): AwsAction[] {
  const name = asked.field("Name") || asked.field("Rule");
  const resource = asked.field("ResourceARN") || (name ? asked.arn(`rule/${name}`) : "*");
  return withTagging(asked, on(asked, resource), "TagResource");
}

function ssm(asked: Asked): AwsAction[] {
  if (asked.action.includes("Activation")) {
    const role = asked.field("IamRole") && asked.arn(`role/${asked.field("IamRole")}`, "iam");
    return [...withTagging(asked, on(asked, "*"), "AddTagsToResource"), ...passing(role, "ssm.amazonaws.com")];
  }
  const arnOf = (name: string): string =>
    asked.arn(`parameter/${name.replace(/^\//, "")}`).replace(ACCOUNT, name.startsWith("/aws/") ? "" : ACCOUNT);
  return [asked.input.Names ?? asked.field("Name")].flat().map((name) => on(asked, arnOf(String(name))));
}

function logs(asked: Asked): AwsAction[] {
  const name = asked.field("logGroupName");
  const resource =
    asked.field("resourceArn") || asked.arn(name ? `log-group:${name}:log-stream:` : "log-group::log-stream:");
  return withTagging(asked, on(asked, resource), "TagResource", asked.arn(`log-group:${name}`));
}

function kms(asked: Asked): AwsAction[] {
  const key = findKey(regionIn(asked.view, asked.region), asked.field("KeyId") || asked.field("TargetKeyId"));
  const alias = asked.field("AliasName") ? [on(asked, asked.arn(asked.field("AliasName")))] : [];
  return [
    ...alias,
    ...(key || alias.length === 0 ? withTagging(asked, on(asked, key?.arn ?? "*"), "TagResource") : []),
  ];
}

async function elasticloadbalancing(asked: Asked): Promise<AwsAction[]> {
  const { action, field, arn } = asked;
  if (action.startsWith("Describe")) return [on(asked, "*")];
  const made = { CreateLoadBalancer: "loadbalancer/app/*/*", CreateTargetGroup: "targetgroup/*/*" }[action];
  if (made) return withTagging(asked, on(asked, arn(made)), "AddTags");
  const id = field("ListenerArn") || field("LoadBalancerArn") || field("TargetGroupArn");
  if (!id) return [on(asked, arn(`loadbalancer/${field("LoadBalancerName")}`))];
  const given = action === "CreateListener" ? requestTagContext(requestTags(asked)) : {};
  return [on(asked, id, { ...(await tagContext(asked, id)), ...given })];
}

interface RecordChange {
  readonly Action: string;
  readonly ResourceRecordSet: { readonly Name: string; readonly Type: string };
}

function route53(asked: Asked): AwsAction[] {
  const { action, field, input, region } = asked;
  const kind = action === "GetChange" ? "change" : "hostedzone";
  const resource = field("Id") ? `arn:${partitionOf(region).name}:route53:::${kind}/${field("Id")}` : "*";
  const changes = (input.ChangeBatch as { Changes?: { Change?: RecordChange[] } } | undefined)?.Changes?.Change;
  if (!changes) return [on(asked, resource)];
  const names = changes.map(({ ResourceRecordSet: { Name } }) =>
    Name.toLowerCase().replace(/\.$/, "").replace("*", "\\052"),
  );
  return [
    on(asked, resource, {
      "route53:ChangeResourceRecordSetsNormalizedRecordNames": names,
      "route53:ChangeResourceRecordSetsRecordTypes": changes.map(({ ResourceRecordSet }) => ResourceRecordSet.Type),
      "route53:ChangeResourceRecordSetsActions": changes.map(({ Action }) => Action),
    }),
  ];
}

async function secretsmanager(asked: Asked): Promise<AwsAction[]> {
  const { world, region, field, arn } = asked;
  const id = field("SecretId");
  const known = id && (await world.moto.ask<string | null>("secret_arn", { region, id }));
  return [on(asked, known || (id ? arn(`secret:${id}`) : "*"))];
}

const BY_SERVICE: Table<(asked: Asked) => AwsAction[] | Promise<AwsAction[]>> = {
  ...{ iam, eks, ec2, autoscaling, elasticfilesystem, s3, ssm, logs, kms },
  ...{ elasticloadbalancing, route53, secretsmanager, sqs, events },
  // Who may assume a role is for its trust policy to say, and anyone may ask who they are.
  sts: () => [],
  "eks-auth": (asked) => [on(asked, asked.arn(`cluster/${asked.field("clusterName")}`, "eks"))],
};
