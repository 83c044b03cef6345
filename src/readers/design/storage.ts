import type { FileSystem as FileSystemDesign } from "../../design/storage.ts";
import { NFS_PORT } from "../../eks/storage-classes.ts";
import {
  all,
  type Facts,
  type FileSystem,
  type Id,
  isKnown,
  itemsOf,
  known,
  type Listing,
  type MountTarget,
  pending,
  type SecurityGroup,
  some,
} from "../../facts/index.ts";
import { subnetsOf } from "./network.ts";
import { NOT_READ, type Reading } from "./reading.ts";

const groupId = ({ name }: FileSystemDesign): Id => pending(`efs_security_group.${name}`);

export function storageFacts(reading: Reading): Facts {
  const { fileSystems } = reading.design.storage;
  return {
    fileSystems: some(
      fileSystems.map((fileSystem) => fileSystemOf(reading, fileSystem)),
      NOT_READ.reason,
    ),
    securityGroups: some(
      fileSystems.map((fileSystem) => securityGroupOf(reading, fileSystem)),
      NOT_READ.reason,
    ),
  };
}

function fileSystemOf(reading: Reading, fileSystem: FileSystemDesign): FileSystem {
  return {
    id: fileSystem.id,
    location: reading.locate(["storage", fileSystem.className]),
    ...(fileSystem.create && { stage: "planned" }),
    mountTargets: mountTargetsOf(reading, fileSystem),
  };
}

/** Those that Hawser adds: one in each zone of the nodes in which the user has none. */
function mountTargetsOf(reading: Reading, fileSystem: FileSystemDesign): Listing<MountTarget> {
  const choices = reading.design.storage.subnets.map((choice) => subnetsOf(reading, choice));
  const theirs = itemsOf(reading.live.fileSystems).find(({ id }) => id === fileSystem.id)?.mountTargets;
  if (!choices.every(isKnown) || !(fileSystem.create || theirs?.complete === true)) return some([], NOT_READ.reason);
  const covered = new Set(fileSystem.coveredZones ?? itemsOf(theirs).map(({ zone }) => known(zone)));
  const zones = new Map(itemsOf(reading.live.subnets).map(({ id, zone }) => [id, known(zone)]));
  const lacking = [...new Set(choices.flat())].filter((subnet) => !covered.has(zones.get(subnet) ?? subnet));
  return all(lacking.map((subnet) => ({ subnet, securityGroups: [groupId(fileSystem)] })));
}

function securityGroupOf({ design, locate }: Reading, fileSystem: FileSystemDesign): SecurityGroup {
  const ports = { from: NFS_PORT, to: NFS_PORT };
  return {
    id: groupId(fileSystem),
    stage: "planned",
    location: locate(["storage", fileSystem.className]),
    ingress: all(design.storage.clients.map((group) => ({ protocol: "tcp", ports, peer: { group } }))),
    egress: all([]),
    tags: {},
  };
}
