import { isKnown, itemsOf, unreadIn, type Volume } from "../../facts/index.ts";
import type { CheckContext } from "../context.ts";
import { programsOf } from "../derive/components.ts";
import { EFS, findDriver } from "../derive/drivers.ts";
import {
  error,
  passed,
  passedIfRead,
  type Rule,
  type Subject,
  subjectOf,
  undecided,
  type Verdict,
  worstOf,
} from "../rule.ts";

export const volumeUnmountable: Rule = {
  id: "volume-unmountable",
  summary: "A bound volume has lost its driver or its file system",
  symptom: "Pods that run go on, but one that restarts stays in ContainerCreating.",
  cause:
    "A volume outlives its StorageClass, and still needs its CSI driver and, for EFS, its file system. Mount targets and their port are judged by efs-unreachable.",
  fix: "Install the driver again, or restore the file system and make the volume anew.",
  delays: "nothing",
  judges: ["volumes"],
  check: (context) =>
    itemsOf(context.facts.volumes).map((volume) => {
      const subject = subjectOf(volume, "PersistentVolumeClaim", volume.claim);
      return worstOf(subject, [judgeFileSystem(context, subject, volume), judgeDriver(context, subject, volume)]);
    }),
};

function judgeDriver(context: CheckContext, subject: Subject, { driver }: Volume): Verdict {
  const { workloads, fargateProfiles } = context.facts;
  const found = findDriver(context, driver);
  if (found === true) return passed(subject);
  if (typeof found !== "string") return undecided(subject, found);
  if (driver === EFS) {
    // Mounting takes only the driver's DaemonSet, and on Fargate not even that.
    const hasDaemons = itemsOf(workloads).some((workload) => programsOf(workload).includes("aws-efs-csi-driver"));
    if (hasDaemons || itemsOf(fargateProfiles).length > 0) return passed(subject);
    const gap = unreadIn(fargateProfiles);
    if (gap) return undecided(subject, gap);
  }
  return error(subject, `Its volume cannot be mounted: the driver ${driver} is not installed.`, found);
}

function judgeFileSystem(context: CheckContext, subject: Subject, { fileSystem: id }: Volume): Verdict {
  if (id === undefined) return passed(subject);
  if (!isKnown(id)) return undecided(subject, id);
  const fileSystem = context.find(context.facts.fileSystems, id);
  if (!fileSystem?.missing) return passedIfRead(subject, fileSystem?.mountTargets);
  return error(
    subject,
    `Its volume cannot be mounted: the file system ${id} does not exist.`,
    "Restore the file system from a backup, and make the volume again with its new id. Or delete the claim.",
  );
}
