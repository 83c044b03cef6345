import type { ClusterVersionInformation } from "@aws-sdk/client-eks";

/** Each minor with the days of its release and of the end of standard support. Extended support lasts a year more. */
const CALENDAR = [
  ["1.37", "2026-10-02", "2027-12-01"],
  ["1.36", "2026-06-02", "2027-08-02"],
  ["1.35", "2026-01-28", "2027-03-27"],
  ["1.34", "2025-10-06", "2026-12-02"],
  ["1.33", "2025-05-28", "2026-07-29"],
  ["1.32", "2025-01-25", "2026-03-23"],
] as const;

/** The sandbox's calendar stands still, so that a rehearsal gives the same result on any day. */
const TODAY = "2026-12-25";

export const KUBERNETES_VERSIONS: readonly string[] = CALENDAR.map(([version]) => version);
export const DEFAULT_VERSION = "1.36";

export function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}

export function versionCatalogue(): ClusterVersionInformation[] {
  return CALENDAR.map(([version, released, standardEnds]) => ({
    clusterVersion: version,
    clusterType: "eks",
    defaultPlatformVersion: "eks.1",
    defaultVersion: version === DEFAULT_VERSION,
    kubernetesPatchVersion: `${version}.0`,
    releaseDate: new Date(released),
    endOfStandardSupportDate: new Date(standardEnds),
    endOfExtendedSupportDate: new Date(standardEnds.replace(/^\d+/, (year) => String(Number(year) + 1))),
    versionStatus: standardEnds > TODAY ? "STANDARD_SUPPORT" : "EXTENDED_SUPPORT",
  }));
}
