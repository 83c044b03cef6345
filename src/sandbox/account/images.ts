import { createHash } from "node:crypto";
import { KUBERNETES_VERSIONS } from "../eks/versions.ts";
import type { ImageTraits } from "./view.ts";

export interface PublicImage {
  readonly id: string;
  readonly name: string;
  readonly traits: Required<ImageTraits>;
  /** What a managed group calls it. */
  readonly amiType: string;
  readonly release: string;
  /** The public SSM parameters that lead to it. */
  readonly parameters: Readonly<Record<string, string>>;
}

const BUILT = "20261210";
const BOTTLEROCKET = "1.62.0-5a1d2c3b";

function idOf(region: string, name: string): string {
  return `ami-0${createHash("sha256").update(`${region} ${name}`).digest("hex").slice(0, 16)}`;
}

function typeOf(family: string, arch: string, flavours: readonly string[]): string {
  return [family, arch === "arm64" ? "ARM_64" : arch, ...flavours.map((flavour) => flavour.toUpperCase())].join("_");
}

function amazonLinux(region: string, kubernetes: string, arch: ImageTraits["arch"], flavour: string): PublicImage {
  const name = `amazon-eks-node-al2023-${arch}-${flavour}-${kubernetes}-v${BUILT}`;
  const [id, release] = [idOf(region, name), `${kubernetes}.0-${BUILT}`];
  const path = `/aws/service/eks/optimized-ami/${kubernetes}/amazon-linux-2023/${arch}/${flavour}`;
  const leaves = { image_id: id, image_name: name, release_version: release };
  const parameters = ["recommended", name].flatMap((folder) => [
    [`${path}/${folder}`, JSON.stringify(leaves)],
    ...Object.entries(leaves).map(([leaf, value]) => [`${path}/${folder}/${leaf}`, value]),
  ]);
  const traits = { family: "al2023", arch, kubernetes } as const;
  return {
    id,
    name,
    traits,
    release,
    amiType: typeOf("AL2023", arch, [flavour]),
    parameters: Object.fromEntries(parameters),
  };
}

function bottlerocket(region: string, kubernetes: string, arch: ImageTraits["arch"], flavours: string[]): PublicImage {
  const variant = ["aws-k8s", kubernetes, ...flavours].join("-");
  const name = `bottlerocket-${variant}-${arch === "arm64" ? "aarch64" : arch}-v${BOTTLEROCKET}`;
  const id = idOf(region, name);
  const parameters = ["latest", BOTTLEROCKET].flatMap((folder) => [
    [`/aws/service/bottlerocket/${variant}/${arch}/${folder}/image_id`, id],
    [`/aws/service/bottlerocket/${variant}/${arch}/${folder}/image_version`, BOTTLEROCKET],
  ]);
  const traits = { family: "bottlerocket", arch, kubernetes } as const;
  const amiType = typeOf("BOTTLEROCKET", arch, flavours);
  return { id, name, traits, release: BOTTLEROCKET, amiType, parameters: Object.fromEntries(parameters) };
}

/** The images that AWS publishes for EKS. Their ids are made up, and the same in every sandbox. */
export function publicImages(region: string): PublicImage[] {
  return KUBERNETES_VERSIONS.flatMap((version) => [
    ...(["x86_64", "arm64"] as const).flatMap((arch) => [
      ...["standard", "nvidia"].map((flavour) => amazonLinux(region, version, arch, flavour)),
      ...[[], ["nvidia"], ["fips"]].map((flavours) => bottlerocket(region, version, arch, flavours)),
    ]),
    amazonLinux(region, version, "x86_64", "neuron"),
  ]);
}
