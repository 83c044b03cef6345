import { Stack, Tags } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import type * as kms from "aws-cdk-lib/aws-kms";
import type { Construct } from "constructs";
import { devicesOf, imageParameters } from "../../eks/images.ts";
import type { NodesProps } from "../nodes-props.ts";
import { DISK_SIZE } from "./disk.ts";
import { type NodeSettings, versionOf } from "./node-settings.ts";
import { userDataWriter } from "./user-data.ts";
import { checkText, checkVolume, isSettled, refuse } from "./validate.ts";

export interface Launch {
  readonly role: iam.IRole;
  /** Once a template names any group, EKS no longer adds its own. So that one is among these. */
  readonly securityGroups: readonly ec2.ISecurityGroup[];
}

export function launchTemplate(scope: Construct, settings: NodeSettings, launch: Launch): ec2.LaunchTemplate {
  const { props, managed } = settings;
  const userData = userDataWriter(scope, settings)();
  const [securityGroup, ...moreGroups] = launch.securityGroups;
  const template = new ec2.LaunchTemplate(scope, "LaunchTemplate", {
    machineImage: machineImageOf(scope, settings),
    // EKS refuses a template with an instance profile, and takes a managed group's types from the group.
    ...(!managed && { role: launch.role, instanceType: new ec2.InstanceType(String(settings.instanceTypes[0])) }),
    userData: userData === undefined ? undefined : ec2.UserData.custom(userData),
    securityGroup,
    keyPair: props.keyPair,
    blockDevices: disksOf(scope, settings),
    detailedMonitoring: props.detailedMonitoring,
    httpTokens: ec2.LaunchTemplateHttpTokens.REQUIRED,
    httpPutResponseHopLimit: props.metadataHopLimit ?? 1,
  });
  for (const group of moreGroups) template.addSecurityGroup(group);
  if (props.disk?.key) admitAutoScaling(scope, props.disk.key);
  tagInstances(template, settings);
  return template;
}

/**
 * Any change of the template rolls the nodes, so the app's tags stay out of it: a self-managed group hands them to its
 * instances by itself. EKS hands on none, so there the template keeps them.
 */
function tagInstances(template: ec2.LaunchTemplate, { props, managed }: NodeSettings): void {
  const own = Object.entries(props.instanceTags ?? {});
  if (managed) {
    for (const [key, value] of own) Tags.of(template).add(key, value);
    return;
  }
  const name: [string, string] = ["Name", template.node.path];
  const specifications = (kinds: readonly string[], tags: ReadonlyArray<[string, string]>): object[] =>
    kinds.map((ResourceType) => ({ ResourceType, Tags: [...new Map(tags)].map(([Key, Value]) => ({ Key, Value })) }));
  const resource = template.node.defaultChild as ec2.CfnLaunchTemplate;
  resource.addPropertyOverride("TagSpecifications", specifications(["launch-template"], [name]));
  resource.addPropertyOverride(
    "LaunchTemplateData.TagSpecifications",
    specifications(["instance", "volume"], [name, ...own]),
  );
}

function machineImageOf(scope: Construct, settings: NodeSettings): ec2.IMachineImage | undefined {
  const { ami } = settings.props;
  if (ami !== undefined) return ownImage(scope, ami);
  if (settings.managed) return undefined;
  // EC2 looks it up at each launch. If CloudFormation did, every new AMI would roll the nodes at the next deployment.
  return imageWithId(`resolve:ssm:${imageParameters(settings.image, versionOf(scope, settings)).id}`);
}

function ownImage(scope: Construct, ami: NonNullable<NodesProps["ami"]>): ec2.IMachineImage {
  if (isMachineImage(ami)) return ami;
  for (const id of typeof ami === "string" ? [ami] : Object.values(ami)) {
    checkText(scope, "ami", id, /^ami-[0-9a-f]+$/, "Give an id such as ami-0123456789abcdef0.");
  }
  if (typeof ami === "string") return imageWithId(ami);
  const { region } = Stack.of(scope);
  if (isSettled(region) && !ami[region]) refuse(scope, "ami", ami, `Add an id for the stack's region, ${region}.`);
  return ec2.MachineImage.genericLinux({ ...ami });
}

function isMachineImage(ami: NonNullable<NodesProps["ami"]>): ami is ec2.IMachineImage {
  return typeof ami === "object" && typeof ami.getImage === "function";
}

function imageWithId(imageId: string): ec2.IMachineImage {
  return { getImage: () => ({ imageId, osType: ec2.OperatingSystemType.LINUX, userData: ec2.UserData.forLinux() }) };
}

function disksOf(scope: Construct, { props, image }: NodeSettings): ec2.BlockDevice[] {
  const { size = DISK_SIZE, type = ec2.EbsDeviceVolumeType.GP3, iops, throughput, key } = props.disk ?? {};
  checkVolume(scope, "disk.", { type, size, iops, throughput });
  const encryption = { encrypted: true, kmsKey: key, deleteOnTermination: true };
  const { data, system } = devicesOf(image.family);
  const dataDisk = {
    deviceName: data,
    volume: { ebsDevice: { ...encryption, volumeSize: size, volumeType: type, iops, throughput } },
  };
  if (!system) return [dataDisk];
  return [
    { deviceName: system, volume: { ebsDevice: { ...encryption, volumeType: ec2.EbsDeviceVolumeType.GP3 } } },
    dataDisk,
  ];
}

/**
 * Without this, instances die at launch. The role is named in a condition, since it may not exist yet in a new
 * account, and KMS refuses a policy whose principal does not.
 */
function admitAutoScaling(scope: Construct, key: kms.IKey): void {
  const { partition, account } = Stack.of(scope);
  const role = `arn:${partition}:iam::${account}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`;
  const allow = (actions: string[], conditions: object = {}): void => {
    const principals = [new iam.AnyPrincipal()];
    key.addToResourcePolicy(
      new iam.PolicyStatement({
        principals,
        actions,
        resources: ["*"],
        conditions: { ArnEquals: { "aws:PrincipalArn": role }, ...conditions },
      }),
    );
  };
  allow(["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"]);
  allow(["kms:CreateGrant"], { Bool: { "kms:GrantIsForAWSResource": "true" } });
}
