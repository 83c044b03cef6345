import type { Addon as Description, Update } from "@aws-sdk/client-eks";

export interface Workload {
  readonly kind: "DaemonSet" | "Deployment";
  readonly name: string;
  readonly image: string;
  /** @default its name */
  readonly serviceAccount?: string;
  /** @default its name */
  readonly container?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly hostNetwork?: boolean;
  /** The key in the add-on's configuration that holds its settings, if they are not at the top. */
  readonly section?: string;
}

export interface CatalogueEntry {
  /** The first number of its made-up versions. */
  readonly major: number;
  readonly workloads: readonly Workload[];
  /** @default kube-system */
  readonly namespace?: string;
  /** The ServiceAccount that gets the add-on's role. */
  readonly callsAwsAs?: string;
  /** Another that is annotated with it. */
  readonly alsoAnnotated?: string;
  readonly csiDriver?: string;
  /** The Deployment without which its creation fails. */
  readonly needs?: string;
}

export interface Addon {
  readonly description: Description & { addonName: string };
  readonly entry: CatalogueEntry;
  /** The generation of each workload that the last change made. Older news of it proves nothing. */
  generations: ReadonlyMap<string, number>;
  /** When it was last changed, or seen healthy. */
  since: number;
  update?: Update;
}
