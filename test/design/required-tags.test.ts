import { expect, test } from "vitest";
import { subnetTag } from "../../src/eks/tags.ts";
import { renderRoot } from "../../src/render/root.ts";
import { designOf } from "../support/examples.ts";

test("the tags that EKS and its controllers require", () => {
  const nodes = { own: { type: "self-managed", labels: { team: "ml" }, taints: ["gpu=1:NoSchedule"] }, theirs: {} };
  const designed = designOf({ nodes, autoscaler: true });
  const [own, theirs] = designed.groups;
  expect(own!.instanceTags).toEqual({ Name: "shop-own", "kubernetes.io/cluster/shop": "owned" });
  expect(own!.groupTags).toEqual({
    "kubernetes.io/cluster/shop": "owned",
    "k8s.io/cluster-autoscaler/enabled": "true",
    "k8s.io/cluster-autoscaler/shop": "owned",
    "k8s.io/cluster-autoscaler/node-template/label/hawser/node-group": "own",
    "k8s.io/cluster-autoscaler/node-template/label/team": "ml",
    "k8s.io/cluster-autoscaler/node-template/taint/gpu": "1:NoSchedule",
    "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage": "43Gi",
  });
  // EKS itself puts the cluster's tag and the discovery tags on a managed group.
  expect(theirs!.groupTags).toEqual({
    "k8s.io/cluster-autoscaler/node-template/label/hawser/node-group": "theirs",
    "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage": "43Gi",
  });
  expect(subnetTag("public")).toEqual({ "kubernetes.io/role/elb": "1" });
  expect(subnetTag("private")).toEqual({ "kubernetes.io/role/internal-elb": "1" });

  const root = renderRoot(designed);
  expect(root.get("network.tf")).toMatch(/"private" \{.*internal-elb" = "1".*"public" \{.*role\/elb" = "1"/s);
  // A second security group with the cluster's tag would break load balancers.
  expect(root.get("control-plane.tf")).not.toContain("kubernetes.io/cluster/");
});
