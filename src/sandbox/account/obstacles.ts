import { findProfile, type Hardware, type RegionView, regionIn, type TemplateVersion, type View } from "./view.ts";

/** Each instance costs a kubelet's traffic and a few pods, on a machine that also runs the control plane. */
const INSTANCE_LIMIT = 100;
const WINDOWS_DISK_GIB = 50;

export interface Launch {
  readonly template: TemplateVersion;
  readonly instanceType?: string;
  readonly hardware?: Hardware;
}

export interface Obstacle {
  readonly code: string;
  readonly message: string;
}

/** Why EC2 refuses to launch an instance, whoever asks. */
export function obstacleTo(view: View, region: string, launch: Launch): Obstacle | undefined {
  const network = regionIn(view, region);
  const { profile, keyPair, groupIds } = launch.template;
  if (Object.keys(network.instances).length >= INSTANCE_LIMIT)
    return {
      code: "InstanceLimitExceeded",
      message: `The sandbox runs at most ${INSTANCE_LIMIT} instances in a region.`,
    };
  const misfit = misfitOf(network, launch);
  if (misfit) return misfit;
  if (profile && !findProfile(view, region, profile))
    return invalid(`Value (${profile}) for parameter iamInstanceProfile is invalid. Invalid IAM Instance Profile`);
  if (keyPair && !network.keyPairs.includes(keyPair))
    return { code: "InvalidKeyPair.NotFound", message: `The key pair '${keyPair}' does not exist` };
  const missing = groupIds.find((id) => !network.securityGroups[id]);
  return missing
    ? { code: "InvalidGroup.NotFound", message: `The security group '${missing}' does not exist` }
    : undefined;
}

function invalid(message: string): Obstacle {
  return { code: "InvalidParameterValue", message };
}

/** Of the image, the instance type and the disk. */
function misfitOf(network: RegionView, { template, instanceType, hardware }: Launch): Obstacle | undefined {
  const image = network.images[template.imageId ?? ""];
  if (!image) return { code: "InvalidAMIID.NotFound", message: `The image id '[${template.imageId}]' does not exist` };
  if (!hardware && !instanceType) return invalid("No instance type is given, and none meets the instance requirements");
  if (!hardware) return invalid(`The specified instance type ${instanceType} is not valid`);
  if (!hardware.architectures.includes(image.arch)) {
    return invalid(
      `The architecture '${hardware.architectures}' of the specified instance type does not match the architecture '${image.arch}' of the specified AMI.`,
    );
  }
  const size = template.diskSizes["/dev/sda1"] ?? WINDOWS_DISK_GIB;
  if (image.family !== "windows" || size >= WINDOWS_DISK_GIB) return undefined;
  return {
    code: "InvalidBlockDeviceMapping",
    message: `Volume of size ${size}GB is smaller than the snapshot, expect size >= ${WINDOWS_DISK_GIB}GB`,
  };
}
