/** The last day of each minor's standard support. EKS itself is asked wherever there are credentials. */
const END_OF_STANDARD_SUPPORT: Readonly<Record<string, string>> = {
  "1.30": "2025-07-23",
  "1.31": "2025-11-26",
  "1.32": "2026-03-23",
  "1.33": "2026-07-29",
  "1.34": "2026-12-02",
  "1.35": "2027-03-27",
  "1.36": "2027-08-02",
};

const OLDEST_KNOWN_MINOR = 30;

/** The last minor that has Amazon Linux 2 images. */
export const LAST_AL2_MINOR = 32;

/** How many minors a kubelet may be behind the API server. It may never be ahead. */
export const MAX_KUBELET_LAG = 3;

export type Support = "standard" | "extended" | "ended";

/** The 35 of `1.35`, `v1.35.2` or `v1.35.2-eks-abc`. */
export function minorOf(version: string | undefined): number | undefined {
  const match = version?.match(/^v?1\.(\d+)(?:$|[.-])/);
  return match ? Number(match[1]) : undefined;
}

/** `today` is an ISO date. A minor that is newer than the table is in standard support. */
export function supportOf(version: string, today: string): Support {
  const minor = minorOf(version) ?? Number.POSITIVE_INFINITY;
  if (minor < OLDEST_KNOWN_MINOR) return "ended";
  const ends = supportEnds(version);
  if (!ends || today <= ends.standard) return "standard";
  return today <= ends.extended ? "extended" : "ended";
}

/** The last day of each kind of support, for a minor that the table has. */
export function supportEnds(version: string): { readonly standard: string; readonly extended: string } | undefined {
  const standard = END_OF_STANDARD_SUPPORT[`1.${minorOf(version)}`];
  return standard ? { standard, extended: `${Number(standard.slice(0, 4)) + 1}${standard.slice(4)}` } : undefined;
}

/** The versions to pass through, since EKS upgrades one minor at a time. */
export function upgradeSteps(from: string, to: string): string[] {
  const first = (minorOf(from) ?? 0) + 1;
  const count = Math.max(0, (minorOf(to) ?? 0) - first + 1);
  return Array.from({ length: count }, (_, index) => `1.${first + index}`);
}

/** Releases of images and add-ons, such as 1.35.2-20261210 and v1.19.2-eksbuild.1, sort by their numbers. */
export function byRelease(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}
