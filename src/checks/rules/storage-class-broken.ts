import { isComplete, isKnown, itemsOf, known, type StorageClass, type Tags, type Unknown } from "../../facts/index.ts";
import type { CheckContext } from "../context.ts";
import { type ComponentKind, findComponent, installGap } from "../derive/components.ts";
import { classSubject, inWords } from "../derive/subjects.ts";
import { error, gapIn, lacking, passed, type Rule, type Subject, undecided, type Verdict, worstOf } from "../rule.ts";

export const storageClassBroken: Rule = {
  id: "storage-class-broken",
  summary: "A StorageClass names no installed driver or no file system, or two are the default",
  symptom: "Claims stay Pending, or get the wrong class.",
  cause: "Kubernetes accepts a class whatever it names. EKS installs neither the EBS nor the EFS driver by itself.",
  fix: "Install the driver's add-on, name a file system that exists, and keep one default class.",
  delays: "nothing",
  *check(context) {
    const classes = itemsOf(context.facts.storageClasses);
    for (const storageClass of classes) {
      const subject = classSubject(storageClass);
      const parameters = storageClass.provisioner === EFS ? known(storageClass.parameters) : undefined;
      yield worstOf(subject, [
        judgeDriver(context, subject, storageClass),
        ...(parameters ? [judgeEfs(context, subject, parameters)] : []),
      ]);
    }
    const defaults = classes.filter(({ isDefault }) => isDefault === true);
    if (defaults[1]) {
      yield error(
        classSubject(defaults[1]),
        `More than one class is the default: ${inWords(defaults.map(({ name }) => name))}.`,
        "Remove the annotation storageclass.kubernetes.io/is-default-class from all but one.",
      );
    }
  },
};

const EFS = "efs.csi.aws.com";

/** EKS puts a CSIDriver object for EFS in every cluster, so for these only the controller proves the driver. */
const DRIVERS: ReadonlyMap<string, readonly [ComponentKind, string]> = new Map([
  [EFS, ["efs-csi", "aws-efs-csi-driver"]],
  ["ebs.csi.aws.com", ["ebs-csi", "aws-ebs-csi-driver"]],
]);

function judgeDriver(context: CheckContext, subject: Subject, { provisioner, parameters }: StorageClass): Verdict {
  const { cluster, csiDrivers, fargateProfiles } = context.facts;
  if (!isKnown(provisioner)) return undecided(subject, lacking(provisioner, "a class's provisioner"));
  const absent = (gap: Unknown | undefined, fix: string): Verdict =>
    gap ? undecided(subject, gap) : error(subject, `Its provisioner ${provisioner} is not installed.`, fix);
  const [kind, addon] = DRIVERS.get(provisioner) ?? [];
  if (kind) {
    // Fargate mounts EFS volumes that are made by hand with no driver of the cluster's.
    const isStatic = provisioner === EFS && !known(parameters)?.provisioningMode && itemsOf(fargateProfiles).length > 0;
    return isStatic || findComponent(context, kind)
      ? passed(subject)
      : absent(installGap(context), `Add the add-on ${addon}.`);
  }
  if (provisioner === "ebs.csi.eks.amazonaws.com") {
    if (cluster?.autoMode === true) return passed(subject);
    return absent(
      cluster?.autoMode === false ? undefined : lacking(undefined, "whether Auto Mode is on"),
      "Turn on Auto Mode, or use ebs.csi.aws.com.",
    );
  }
  if (!provisioner.includes(".csi.") || itemsOf(csiDrivers).some(({ name }) => name === provisioner))
    return passed(subject);
  const isLive = (cluster?.stage ?? "live") === "live" && isComplete(csiDrivers);
  return absent(isLive ? undefined : gapIn(csiDrivers, "every CSI driver"), "Install the driver, or correct the name.");
}

function judgeEfs(context: CheckContext, subject: Subject, parameters: Tags): Verdict {
  if (Object.keys(parameters).length === 0) return passed(subject);
  const { fileSystemId } = parameters;
  const hasSource = Object.keys(parameters).some((name) => name.startsWith("fileSystemId"));
  const missing = [...(hasSource ? [] : ["fileSystemId"]), ...["provisioningMode"].filter((name) => !parameters[name])];
  if (missing.length > 0)
    return error(
      subject,
      `It lacks the parameter ${inWords(missing)}.`,
      "Set provisioningMode to efs-ap, and fileSystemId to the file system's id.",
    );
  const fileSystem = context.find(context.facts.fileSystems, fileSystemId);
  if (fileSystem?.missing || fileSystemId === "") {
    return error(
      subject,
      `Its file system ${fileSystemId || '""'} does not exist.`,
      "Make the class again with the id of one that does: parameters cannot be changed.",
    );
  }
  return fileSystem ? passed(subject) : undecided(subject, lacking(undefined, "the file system of a StorageClass"));
}
