import type { JsonObject } from "./json.ts";

export interface ChartAddress {
  /** A folder or an archive, from the spec's folder; an `oci://` address; or a name in `repository`. */
  readonly chart: string;
  readonly repository?: string;
  /** A version or a range, as it was asked for. */
  readonly version?: string;
}

/** A Helm release, in the namespace of its install. */
export interface ChartSource extends ChartAddress {
  readonly kind: "chart";
  readonly release: string;
  /** What the address stood for when it was locked. */
  readonly locked?: { readonly version: string; readonly digest: string };
  readonly values: JsonObject;
}

export function isLocalChart({ chart, repository }: ChartAddress): boolean {
  return repository === undefined && !chart.startsWith("oci://");
}

/** In words. The lock stores them, and its entry holds for as long as they stay the same. */
export function describeAddress({ chart, repository, version }: ChartAddress): string {
  return [chart, version, repository && `in ${repository}`].filter(Boolean).join(" ");
}
