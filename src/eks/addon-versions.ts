import { byRelease } from "./versions.ts";

/** One version of an add-on, as EKS's catalogue lists it. */
export interface OfferedVersion {
  readonly addonVersion?: string;
  readonly compatibilities?: ReadonlyArray<{ readonly clusterVersion?: string; readonly defaultVersion?: boolean }>;
}

export function newestFirst(offered: readonly OfferedVersion[]): string[] {
  return offered.flatMap(({ addonVersion }) => addonVersion ?? []).sort((a, b) => byRelease(b, a));
}

export function defaultAmong(offered: readonly OfferedVersion[], kubernetes: string): string | undefined {
  return offered.find(({ compatibilities = [] }) =>
    compatibilities.some(({ clusterVersion, defaultVersion }) => clusterVersion === kubernetes && defaultVersion),
  )?.addonVersion;
}

/** `offered` has the newest first. EKS's default lags behind it, and must not take back what an upgrade brought. */
export function unpinnedVersion(
  offered: readonly string[],
  byDefault: string | undefined,
  { running, upgrade }: { readonly running?: string; readonly upgrade?: boolean },
): string | undefined {
  if (upgrade || !byDefault) return offered[0];
  if (!running || byRelease(byDefault, running) >= 0) return byDefault;
  return offered.findLast((version) => byRelease(version, running) >= 0) ?? offered[0];
}

/** Such as 19 for v1.19.2-eksbuild.1. */
function minorOf(version: string): number {
  return Number(/^v\d+\.(\d+)/.exec(version)?.[1]);
}

/** EKS advises to move the CNI by one minor at a time, and has refused more. */
export function isOneStep(from: string, to: string): boolean {
  return !(Math.abs(minorOf(to) - minorOf(from)) > 1);
}

/** The wanted version if it is within a step, or else the newest of the next minor, if that is offered. `offered` has the newest first. */
export function stepTowards(wanted: string, running: string, offered: readonly string[]): string | undefined {
  if (isOneStep(running, wanted)) return wanted;
  const next = minorOf(running) + Math.sign(minorOf(wanted) - minorOf(running));
  return offered.find((version) => minorOf(version) === next);
}
