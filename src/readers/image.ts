import { minorOf } from "../eks/versions.ts";
import { type Fact, type Image, type ImageFamily, known } from "../facts/index.ts";

const FAMILIES: ReadonlyArray<readonly [RegExp, ImageFamily]> = [
  [/^AL2023_|optimized-ami\/.*amazon-linux-2023|amazon-eks-node-al2023/i, "al2023"],
  [/^AL2_|optimized-ami\/.*amazon-linux-2\b|amazon-eks-(gpu-|arm64-)?node-1\./i, "al2"],
  [/bottlerocket/i, "bottlerocket"],
  [/^WINDOWS_|Windows_Server.*EKS_Optimized/i, "windows"],
];

/** What an AMI type, an AMI's name or an SSM parameter's name tells of an image. A name of no EKS image tells nothing. */
export function readImage(name: string | undefined): Image {
  if (name === undefined) return {};
  const family = FAMILIES.find(([pattern]) => pattern.test(name))?.[1];
  if (!family) return {};
  const version = /[-/](1\.\d\d)(?=[-/]|$)/.exec(name)?.[1];
  const isArm = /arm_?64|aarch64/i.test(name);
  const isIntel = /x86_64/i.test(name) || family === "al2" || family === "windows";
  return {
    family,
    ...((isArm || isIntel) && { architecture: isArm ? "arm64" : "x86_64" }),
    ...(version && { version }),
  };
}

/** The hop limit that EKS gives a managed group with no launch template. An AMI type that is left out follows the version. */
export function defaultHopLimit(amiType: Fact<string>, version: Fact<string>): number | undefined {
  if (amiType === undefined) return (minorOf(known(version)) ?? 0) >= FIRST_AL2023_DEFAULT ? 1 : undefined;
  const { family } = readImage(known(amiType));
  return family === "al2023" ? 1 : family === "al2" ? 2 : undefined;
}

const FIRST_AL2023_DEFAULT = 30;
