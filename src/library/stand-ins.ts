import type { Design } from "../design/design.ts";
import { broughtBy, type Use } from "../readers/design/brought.ts";
import type { StandIn } from "../sandbox/index.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";

/** What a spec only names, as the plain list from which the sandbox makes healthy stand-ins. */
export function standInsFor(spec: ClusterSpec, design: Design): StandIn[] {
  const principals = [...(spec.access?.admins ?? []), ...(spec.access?.principals ?? []).map(({ arn }) => arn)];
  const bucket = spec.state?.s3?.bucket;
  const proxy = spec.network?.proxy?.url;
  const brought = broughtBy(design).flatMap((use) => standInFor(use, spec, design));
  return [
    ...(proxy ? [{ kind: "proxy", id: proxy } as const] : []),
    ...(typeof bucket === "string" ? [{ kind: "bucket", id: bucket } as const] : []),
    // An existing cluster's network is not the spec's to conjure.
    ...brought.filter(({ kind }) => !spec.existing || (kind !== "subnet" && kind !== "security-group")),
    ...principals.map((id): StandIn => (id.includes(":role/") ? { kind: "role", id } : { kind: "user", id })),
  ];
}

function standInFor({ kind, id, path }: Use, spec: ClusterSpec, design: Design): StandIn[] {
  switch (kind) {
    case "VPC":
      return [{ kind: "vpc", id }];
    case "subnet":
      return [{ kind: "subnet", id, public: spec.network?.publicSubnets?.includes(id) }];
    case "role":
      return [
        { kind: "role", id, use: path[0] === "controlPlane" ? "cluster" : path[0] === "nodes" ? "node" : "workload" },
      ];
    case "AMI": {
      const image = design.groups.find((group) => group.image.id === id)?.image;
      return [{ kind: "image", id, family: image?.family, arch: image?.architecture }];
    }
    case "policy":
      return id.includes(":iam::aws:") ? [] : [{ kind: "policy", id }];
    case "security group":
      return [{ kind: "security-group", id }];
    case "instance profile":
      return [{ kind: "instance-profile", id }];
    case "key":
      return [{ kind: "kms-key", id }];
    case "key pair":
      return [{ kind: "key-pair", id }];
    case "file system":
      return [{ kind: "file-system", id }];
    default:
      return [];
  }
}
