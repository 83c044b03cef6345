// Whole lives of clusters. A life is mostly waiting, so several run at once in one sandbox, the longest first.

import { describe } from "vitest";
import { fromConsole, fromEksctl, fromTerraform } from "./suites/adoption.ts";
import { interruptions, outages } from "./suites/bad-days.ts";
import { autoMode, mixedCompute } from "./suites/compute.ts";
import { authMigration, lifeOfCluster } from "./suites/day-two.ts";
import { bareRoot, firstApplies } from "./suites/first-apply.ts";
import { upgradeAndLoss } from "./suites/lost-state.ts";
import { platform } from "./suites/platform.ts";
import { refusals } from "./suites/refusals.ts";
import { roughRegion } from "./suites/rough-region.ts";
import { secrets } from "./suites/secrets.ts";
import { teamWeek } from "./suites/week.ts";
import { attaching, scalingAndIdentities, storageClasses } from "./suites/workloads.ts";

describe.concurrent("a cluster's life", lifeOfCluster);
describe.concurrent("the README's platform", platform);
describe.concurrent("a team's week", teamWeek);
describe.concurrent("adoption of a cluster in eksctl's shape", fromEksctl);
describe.concurrent("adoption of the console's cluster", fromConsole);
describe.concurrent("adoption of a Terraform root's cluster", fromTerraform);
describe.concurrent("bad days", interruptions);
describe.concurrent("the first release's cluster, and a lost state", upgradeAndLoss);
describe.concurrent("the autoscaler, identities and Karpenter", scalingAndIdentities);
describe.concurrent("Auto Mode", autoMode);
describe.concurrent("mixed compute", mixedCompute);
describe.concurrent("refusals", refusals);
describe.concurrent("storage", storageClasses);
describe.concurrent("an example applies, plans empty and is destroyed", firstApplies);
describe.concurrent("from aws-auth to entries", authMigration);
describe.concurrent("a cluster that the SDK made", attaching);
describe.concurrent("a region with AWS's bad habits", roughRegion);
describe.concurrent("secrets from the environment", secrets);
describe.concurrent("the built root", bareRoot);

// These change how the whole sandbox answers, so they come last.
describe("when AWS fails", outages);
