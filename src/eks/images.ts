import type { Hardware } from "./instance-types.ts";

export const IMAGE_FAMILIES = ["al2023", "bottlerocket"] as const;
export type ImageFamily = (typeof IMAGE_FAMILIES)[number];

export interface ImageKind extends Hardware {
  readonly family: ImageFamily;
}

export interface ImageParameters {
  /** The SSM parameter that holds the AMI id. */
  readonly id: string;
  /** The SSM parameter that holds the release version, which a managed group takes instead. */
  readonly release: string;
}

export function imageParameters(kind: ImageKind, version: string): ImageParameters {
  if (kind.family === "bottlerocket") {
    const variant = `aws-k8s-${version}${kind.accelerator === "nvidia" ? "-nvidia" : ""}`;
    const folder = `/aws/service/bottlerocket/${variant}/${kind.architecture}/latest`;
    return { id: `${folder}/image_id`, release: `${folder}/image_version` };
  }
  const variant = kind.accelerator === "none" ? "standard" : kind.accelerator;
  const folder = `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${kind.architecture}/${variant}/recommended`;
  return { id: `${folder}/image_id`, release: `${folder}/release_version` };
}

/** How the names of the stock AMIs of one kind and version start. */
export function imageNamePrefix({ family, architecture, accelerator }: ImageKind, version: string): string {
  if (family === "al2023")
    return `amazon-eks-node-al2023-${architecture}-${accelerator === "none" ? "standard" : accelerator}-${version}-v`;
  const variant = `aws-k8s-${version}${accelerator === "nvidia" ? "-nvidia" : ""}`;
  return `bottlerocket-${variant}-${architecture === "arm64" ? "aarch64" : architecture}-v`;
}

/** A managed group's `amiType`. Bottlerocket has no Neuron type: its standard image holds the driver. */
export function amiTypeOf(kind: ImageKind): string {
  const architecture = kind.architecture === "arm64" ? "ARM_64" : "x86_64";
  if (kind.family === "bottlerocket") {
    return `BOTTLEROCKET_${architecture}${kind.accelerator === "nvidia" ? "_NVIDIA" : ""}`;
  }
  return `AL2023_${architecture}_${kind.accelerator === "none" ? "STANDARD" : kind.accelerator.toUpperCase()}`;
}

/** The disk that holds images and pods' files, and the system's own disk where that is a separate one. */
export function devicesOf(family: ImageFamily): { readonly data: string; readonly system?: string } {
  return family === "bottlerocket" ? { data: "/dev/xvdb", system: "/dev/xvda" } : { data: "/dev/xvda" };
}
