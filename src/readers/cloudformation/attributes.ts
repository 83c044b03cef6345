import { pending } from "../../facts/index.ts";
import { ACCOUNT_RESOURCE_PREFIX } from "../../values/custom-resource.ts";
import { partitionOf } from "../../values/partition.ts";
import { textOf } from "../json.ts";
import type { Resource, Stack } from "./stacks.ts";
import { isFromOutside, json, outside } from "./values.ts";

/** Evaluates one of the resource's own properties. */
export type PropertyOf = (...path: readonly string[]) => unknown;

export const REF = "Ref";
export const LEGACY_CLUSTER = "Custom::AWSCDK-EKS-Cluster";
export const LEGACY_PROVIDER = "Custom::AWSCDKOpenIdConnectProvider";

export interface Environment {
  readonly partition: string;
  readonly dnsSuffix: string;
  readonly region: string;
  readonly account: string;
}

/** With no region, nothing can be judged to be of the wrong partition, so the usual one does no harm. */
export function environmentOf({ region, account }: Stack): Environment {
  const { name: partition, dnsSuffix } = partitionOf(region ?? "");
  return { partition, dnsSuffix, region: region ?? pending("region"), account: account ?? pending("account") };
}

/** Stands for what CloudFormation will name a resource. */
export function markOf({ stack, logicalId }: Resource, attribute?: string): string {
  return pending([stack.id, logicalId, attribute].filter(Boolean).join("."));
}

/** The result of `Ref` or `Fn::GetAtt`, with as much of its form as is known beforehand. */
export function attributeOf(resource: Resource, attribute: string, property: PropertyOf): unknown {
  const { partition, account, region, dnsSuffix } = environmentOf(resource.stack);
  const named = (...path: string[]): string => textOf(property(...path)) ?? markOf(resource);
  const iam = (kind: string, nameProperty: string): string =>
    `arn:${partition}:iam::${account}:${kind}${textOf(property("Path")) ?? "/"}${named(nameProperty)}`;
  const regional = (service: string, path: string): string =>
    `arn:${partition}:${service}:${region}:${account}:${path}`;
  const provider = (): string =>
    `arn:${partition}:iam::${account}:oidc-provider/${named("Url").replace("https://", "")}`;
  const cluster = (...namePath: string[]): Attributes => {
    const issuer = `oidc.eks.${region}.${dnsSuffix}/id/${markOf(resource, "id")}`;
    return {
      [REF]: () => named(...namePath),
      Arn: () => regional("eks", `cluster/${named(...namePath)}`),
      Endpoint: () => `https://${markOf(resource, "host")}`,
      OpenIdConnectIssuerUrl: () => `https://${issuer}`,
      OpenIdConnectIssuer: () => issuer,
    };
  };
  const identity = (kind: string, nameProperty: string): Attributes => ({
    [REF]: () => named(nameProperty),
    Arn: () => iam(kind, nameProperty),
  });
  const id = (name: string): Attributes => ({ [name]: () => markOf(resource) });
  const byType: Readonly<Record<string, () => Attributes>> = {
    "AWS::EKS::Cluster": () => cluster("Name"),
    [LEGACY_CLUSTER]: () => cluster("Config", "name"),
    "AWS::IAM::Role": () => identity("role", "RoleName"),
    "AWS::IAM::User": () => identity("user", "UserName"),
    "AWS::IAM::InstanceProfile": () => identity("instance-profile", "InstanceProfileName"),
    "AWS::IAM::ManagedPolicy": () => ({
      [REF]: () => iam("policy", "ManagedPolicyName"),
      PolicyArn: () => iam("policy", "ManagedPolicyName"),
    }),
    "AWS::IAM::OIDCProvider": () => ({ [REF]: provider, Arn: provider }),
    [LEGACY_PROVIDER]: () => ({ [REF]: provider }),
    "AWS::KMS::Key": () => ({ ...id("KeyId"), Arn: () => regional("kms", `key/${markOf(resource)}`) }),
    "AWS::KMS::Alias": () => ({ [REF]: () => named("AliasName") }),
    "AWS::EC2::VPC": () => ({ ...id("VpcId"), CidrBlock: () => property("CidrBlock") }),
    "AWS::EC2::Subnet": () => ({ ...id("SubnetId"), AvailabilityZone: () => property("AvailabilityZone") }),
    "AWS::EC2::SecurityGroup": () => ({ ...id("GroupId"), ...id("Id") }),
    "AWS::EC2::RouteTable": () => id("RouteTableId"),
    "AWS::EC2::NatGateway": () => id("NatGatewayId"),
    "AWS::EC2::InternetGateway": () => id("InternetGatewayId"),
    "AWS::EC2::LaunchTemplate": () => id("LaunchTemplateId"),
    "AWS::EC2::EIP": () => ({ ...id("PublicIp"), ...id("AllocationId") }),
    "AWS::SQS::Queue": () => {
      const url = (): string => `https://sqs.${region}.${dnsSuffix}/${account}/${named("QueueName")}`;
      const arn = (): string => regional("sqs", named("QueueName"));
      return { [REF]: url, QueueUrl: url, QueueName: () => named("QueueName"), Arn: arn };
    },
    "AWS::EFS::FileSystem": () => id("FileSystemId"),
    "AWS::AutoScaling::AutoScalingGroup": () => ({ [REF]: () => named("AutoScalingGroupName") }),
    "AWS::SSM::Parameter": () => ({ [REF]: () => named("Name"), Value: () => property("Value") }),
    // It leaves out a subnet only if EKS would refuse that.
    [`${ACCOUNT_RESOURCE_PREFIX}Subnets`]: () => ({ SubnetIds: () => property("SubnetIds") }),
    "Custom::AWSCDKCfnJson": () => ({ Value: () => json(property("Value")) }),
    "Custom::AWSCDKCfnJsonStringify": () => ({ Value: () => stringified(property("Value"), markOf(resource)) }),
  };
  const attributes = Object.hasOwn(byType, resource.type) ? byType[resource.type]?.() : undefined;
  const value = attributes && Object.hasOwn(attributes, attribute) ? attributes[attribute]?.() : undefined;
  const mark = markOf(resource, attribute === REF ? undefined : attribute);
  // A custom resource may return anything, such as the ARN of a role that the template names too.
  return value ?? (isCustom(resource) && !attributes ? outside(mark) : mark);
}

function stringified(value: unknown, source: string): string {
  return isFromOutside(value) ? outside(source) : JSON.stringify(value);
}

type Attributes = Readonly<Record<string, () => unknown>>;

export function isCustom({ type }: Resource): boolean {
  return type.startsWith("Custom::") || type === "AWS::CloudFormation::CustomResource";
}
