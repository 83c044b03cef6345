import { unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages, batchesOf } from "../../clients/aws/pages.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { type Kube, type ObjectRef, refOf } from "../../clients/kube/index.ts";
import { instancesOf } from "../../installs/placing.ts";
import { isTaggedFor, type Leftover, type Scope } from "./leftover.ts";

const MOST_PER_TAG_CALL = 20;

/** A load balancer, or a target group. */
interface LeftBalancer extends Leftover {
  readonly name: string | undefined;
}

const GATEWAY = { apiVersion: "gateway.networking.k8s.io/v1", kind: "Gateway" };
const BINDING = { apiVersion: "elbv2.k8s.aws/v1beta1", kind: "TargetGroupBinding" };

/** The objects that stand for a load balancer, or for a place in one. */
export async function balancedObjects(kube: Kube): Promise<ObjectRef[]> {
  const [services, ingresses, gateways, bindings] = await Promise.all([
    kube.list({ kind: "Service" }),
    kube.list({ kind: "Ingress" }),
    instancesOf(kube, GATEWAY),
    instancesOf(kube, BINDING),
  ]);
  // The controller deletes those that it made for the others.
  const byHand = bindings.filter(
    ({ metadata }) => !Object.keys(metadata.labels ?? {}).some((key) => key.includes("/stack")),
  );
  return [...ingresses, ...gateways, ...services.filter(({ spec }) => spec?.type === "LoadBalancer"), ...byHand].map(
    refOf,
  );
}

export async function leftLoadBalancers(aws: Aws, scope: Scope): Promise<LeftBalancer[]> {
  return (await Promise.all([modern(aws, scope), classic(aws, scope)])).flat();
}

/** Load balancers come first, since a target group cannot go while one uses it. */
async function modern(aws: Aws, { clusterName, vpcId, only = () => true }: Scope): Promise<LeftBalancer[]> {
  const elb = await aws.elbv2();
  const [balancers, groups] = await Promise.all([
    allPages(
      (Marker) => elb.describeLoadBalancers({ Marker }),
      (page) => page.LoadBalancers,
    ),
    allPages(
      (Marker) => elb.describeTargetGroups({ Marker }),
      (page) => page.TargetGroups,
    ),
  ]);
  const arns = [
    ...balancers.filter(({ VpcId }) => VpcId === vpcId).flatMap(({ LoadBalancerArn }) => LoadBalancerArn ?? []),
    ...groups.filter(({ VpcId }) => VpcId === vpcId).flatMap(({ TargetGroupArn }) => TargetGroupArn ?? []),
  ];
  const pages = await Promise.all(
    batchesOf(arns, MOST_PER_TAG_CALL).map((ResourceArns) => elb.describeTags({ ResourceArns })),
  );
  const ours = pages
    .flatMap(({ TagDescriptions = [] }) => TagDescriptions)
    .filter(({ Tags }) => isTaggedFor(clusterName, Tags) && only(Tags));
  return arns
    .filter((arn) => ours.some(({ ResourceArn }) => ResourceArn === arn))
    .map((arn) =>
      arn.includes(":targetgroup/")
        ? {
            name: undefined,
            subject: `target group ${arn.split("/").at(-2)}`,
            remove: () => unlessNotFound(elb.deleteTargetGroup({ TargetGroupArn: arn })),
          }
        : {
            name: arn.split("/").at(-2),
            subject: `load balancer ${arn.split("/").at(-2)}`,
            remove: () => unlessNotFound(elb.deleteLoadBalancer({ LoadBalancerArn: arn })),
          },
    );
}

async function classic(aws: Aws, { clusterName, vpcId, only = () => true }: Scope): Promise<LeftBalancer[]> {
  const elb = await aws.elb();
  const balancers = await allPages(
    (Marker) => elb.describeLoadBalancers({ Marker }),
    (page) => page.LoadBalancerDescriptions,
  );
  const names = balancers
    .filter(({ VPCId }) => VPCId === vpcId)
    .flatMap(({ LoadBalancerName }) => LoadBalancerName ?? []);
  const pages = await Promise.all(
    batchesOf(names, MOST_PER_TAG_CALL).map((LoadBalancerNames) => elb.describeTags({ LoadBalancerNames })),
  );
  return pages
    .flatMap(({ TagDescriptions = [] }) => TagDescriptions)
    .filter(({ Tags }) => isTaggedFor(clusterName, Tags) && only(Tags))
    .map(({ LoadBalancerName }) => ({
      name: LoadBalancerName,
      subject: `load balancer ${LoadBalancerName}`,
      remove: () => elb.deleteLoadBalancer({ LoadBalancerName }),
    }));
}
