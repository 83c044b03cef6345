import type { Cluster } from "@aws-sdk/client-eks";
import { answered } from "../clients/aws/answers.ts";
import { unlessNotFound } from "../clients/aws/errors.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import type { Design } from "../design/design.ts";
import type { LaterKind } from "../design/later.ts";
import { readVpc } from "../lookups/network.ts";
import type { Project } from "../project/project.ts";
import { revealed } from "../project/secrets.ts";
import { fileSystemAddress, OWNER } from "../render/addresses.ts";
import { nameInArn } from "../values/arn.ts";
import { formatAddress, parseCidr } from "../values/cidr.ts";
import { fillPlaceholders, placeholder, type Reference, referencesIn } from "../values/placeholder.ts";

/** Stands for what only an apply can tell. It is valid wherever a value may stand, so that a dry run accepts it. */
export const NOT_YET = "known-after-apply";

export interface Sources {
  readonly aws: Aws;
  readonly design: Design;
  readonly cluster: Cluster | undefined;
  /** Absent while another run, elsewhere, applies the AWS half. */
  readonly state?: State;
  /** Holds the secrets, for a value that has any. */
  readonly project?: Project;
}

/** Fills a design's placeholders from AWS itself, so that the Kubernetes half can be applied with no finished state. */
export async function resolveValues<T>(value: T, sources: Sources): Promise<T> {
  const pairs = referencesIn(value).map(
    async (reference) => [placeholder(reference), await resolve(reference, sources)] as const,
  );
  const values = new Map(await Promise.all(pairs));
  return fillPlaceholders(value, (reference) => values.get(placeholder(reference)) ?? NOT_YET);
}

export function ownerInState(state: State | undefined): string | undefined {
  const id = state?.get(OWNER)?.text("id");
  return id && `spec-${id.slice(0, 8)}`;
}

export async function findFileSystem(aws: Aws, CreationToken: string): Promise<string | undefined> {
  const found = await unlessNotFound((await aws.efs()).describeFileSystems({ CreationToken }));
  return found?.FileSystems?.find(({ LifeCycleState = "" }) => !LifeCycleState.startsWith("delet"))?.FileSystemId;
}

async function resolve(
  { kind, name }: Reference,
  { aws, design, cluster, state, project }: Sources,
): Promise<string | undefined> {
  const serviceCidr = cluster?.kubernetesNetworkConfig?.serviceIpv4Cidr;
  switch (kind as LaterKind) {
    case "account":
      return (await aws.caller()).account;
    case "owner":
      return ownerInState(state);
    case "proxy_url":
      return project && revealed(project, project.spec.network?.proxy?.url);
    case "env":
      return project?.variables.get(name);
    case "cluster_version":
      return cluster?.version;
    case "cluster_host":
      return cluster?.endpoint?.replace("https://", "");
    case "service_cidr":
      return serviceCidr;
    case "api_address":
      return serviceCidr && formatAddress((parseCidr(serviceCidr)?.first ?? 0) + 1);
    case "vpc_cidrs":
      return (
        cluster &&
        (await readVpc(aws, answered(cluster.resourcesVpcConfig?.vpcId, "the cluster's VPC")))?.cidrs.join(",")
      );
    case "profile_role":
      return (await (await aws.iam()).getInstanceProfile({ InstanceProfileName: nameInArn(name) })).InstanceProfile
        ?.Roles?.[0]?.Arn;
    case "file_system": {
      const token = design.storage.fileSystems.find((fileSystem) => fileSystem.name === name)?.awsName;
      return state ? state.get(fileSystemAddress({ name }))?.text("id") : token && findFileSystem(aws, token);
    }
    default:
      throw new Error(`Nothing outside the Terraform root should refer to ${kind}.`);
  }
}
