import { refOf, subjectOf } from "../../clients/kube/index.ts";
import { fileSystemAddress, nameOfLabel } from "../../render/addresses.ts";
import { destroyed, type Proposal } from "./proposal.ts";
import type { Threat } from "./threat.ts";
import { type Claim, volumeOf, type Workloads } from "./workloads.ts";

/** The CSI driver that each add-on brings. */
const DRIVERS: Readonly<Record<string, string>> = {
  "aws-efs-csi-driver": "efs.csi.aws.com",
  "aws-ebs-csi-driver": "ebs.csi.aws.com",
  "aws-fsx-csi-driver": "fsx.csi.aws.com",
  "aws-mountpoint-s3-csi-driver": "s3.csi.aws.com",
};

export function storageThreats(proposal: Proposal): Threat[] {
  return [...unmountedFileSystems(proposal), ...deletedClasses(proposal), ...deletedDrivers(proposal)];
}

export function claimsWhere(workloads: Workloads, test: (claim: Claim) => boolean): string[] {
  return workloads.claims.filter(test).map((claim) => subjectOf(refOf(claim)));
}

/** A mount target in a zone that the nodes leave is no threat, so long as the file system is still served. */
function unmountedFileSystems(proposal: Proposal): Threat[] {
  const { design, state } = proposal;
  const replaced = destroyed(proposal, "aws_efs_file_system").map(({ address }) => address);
  const isServed = (name: string): boolean =>
    design.storage.fileSystems.some((one) => one.name === name) && !replaced.includes(fileSystemAddress({ name }));
  const cut = destroyed(proposal, "aws_efs_mount_target").filter(
    ({ label, action }) => action === "replace" || !isServed(nameOfLabel(label)),
  );
  const ids = new Map(
    cut.map(({ label, address }) => [nameOfLabel(label), state.get(address)?.text("file_system_id")]),
  );
  return [...ids].map(([name, id]) => ({
    path: ["storage", name],
    action: `delete the mount targets of ${id}`,
    harm: "could no longer be mounted",
    wayForward:
      "Put the class back as it was. To move to another, add it beside this one, copy the data over, and delete the old claims first",
    dependents: (workloads) =>
      // A handle is `fs-…`, with a path and an access point after colons. Newer drivers put `efs:` first.
      claimsWhere(workloads, (claim) =>
        (volumeOf(workloads, claim)?.spec?.csi?.volumeHandle.split(":") ?? []).some((part) => part === id),
      ),
  }));
}

function deletedClasses({ kubernetes }: Proposal): Threat[] {
  return kubernetes
    .filter(({ action, object }) => action === "delete" && object.kind === "StorageClass")
    .map(({ object: { name } }) => ({
      path: ["storage", name],
      action: `delete the StorageClass ${name}`,
      harm: "could no longer grow, or be made anew",
      wayForward:
        "Put the class back. To move to another, add it beside this one, copy the data over, and delete the old claims first",
      isKnockOn: true,
      dependents: (workloads) => claimsWhere(workloads, ({ spec }) => spec?.storageClassName === name),
    }));
}

function deletedDrivers(proposal: Proposal): Threat[] {
  return destroyed(proposal, "aws_eks_addon")
    .filter(({ action, label }) => action === "delete" && Object.hasOwn(DRIVERS, label))
    .map(({ label: name }) => ({
      path: ["addons", name],
      action: `delete the driver ${DRIVERS[name]}`,
      harm: "could no longer be mounted",
      wayForward: `Keep it with \`addons: { ${name}: true }\`, or delete those claims first`,
      isKnockOn: true,
      dependents: (workloads) =>
        claimsWhere(workloads, (claim) => volumeOf(workloads, claim)?.spec?.csi?.driver === DRIVERS[name]),
    }));
}
