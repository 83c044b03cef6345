import type { RegionView, View } from "../account/view.ts";
import type { Cluster } from "./cluster.ts";
import type { World } from "./world.ts";

/** One cluster, and the account as it was when the round began. */
export interface Round {
  readonly world: World;
  readonly view: View;
  readonly network: RegionView;
  readonly cluster: Cluster;
}
