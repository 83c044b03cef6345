import { isComplete, isKnown, itemsOf } from "../../facts/index.ts";
import { clusterSubject } from "../derive/subjects.ts";
import { error, gapIn, passed, type Rule, subjectOf, undecided, warning } from "../rule.ts";

export const destroyOrphans: Rule = {
  id: "destroy-orphans",
  summary: "Things that the cluster made stand in the VPC",
  symptom: "Destroy hangs on the subnets or the VPC.",
  cause:
    "Controllers make load balancers, security groups and network interfaces that no infrastructure code knows of. Once the cluster is gone nothing removes them, and they pin its subnets. `hawser destroy` removes those, and stops with this finding for what someone else has put there.",
  fix: "Delete LoadBalancer Services and Ingresses while their controller still runs. Delete what is already orphaned by hand.",
  delays: "nothing",
  judges: ["leftovers"],
  *check({ facts: { cluster, leftovers, removals } }) {
    const removal = itemsOf(removals).find(({ kind }) => kind === "cluster");
    const isGoing = removal !== undefined || cluster?.missing === true;
    for (const leftover of itemsOf(leftovers)) {
      const subject = subjectOf(leftover, leftover.kind, leftover.id);
      const fix =
        leftover.inUse === true ? "Delete the Service or Ingress that owns it first." : `Delete the ${leftover.kind}.`;
      if (isGoing)
        yield error(subject, "The cluster made it, and it will outlive the cluster and block the VPC's deletion.", fix);
      else if (!isKnown(leftover.inUse)) yield undecided(subject, leftover.inUse ?? "Its owner is not known.");
      else if (leftover.inUse) yield passed(subject);
      else
        yield warning(
          subject,
          "The cluster made it, and nothing owns it any more. It will block the VPC's deletion.",
          fix,
        );
    }
    if (isComplete(leftovers)) {
      if (cluster && itemsOf(leftovers).length === 0) yield passed(clusterSubject(cluster));
    } else if (removal) {
      yield undecided(
        subjectOf(removal, "cluster", removal.name),
        gapIn(leftovers, "what the cluster made in its VPC"),
      );
    }
  },
};
