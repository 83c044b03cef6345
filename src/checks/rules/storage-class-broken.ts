import { isKnown, itemsOf, known, type StorageClass, type Tags, unreadIn } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { EBS, EFS, findDriver } from "../derive/drivers.ts";
import { classSubject } from "../derive/subjects.ts";
import {
  error,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  type Subject,
  undecided,
  type Verdict,
  warning,
  worstOf,
} from "../rule.ts";

export const storageClassBroken: Rule = {
  id: "storage-class-broken",
  summary: "A StorageClass names no installed driver or no file system, or two are the default",
  symptom: "Claims stay Pending, or get the wrong class.",
  cause: "Kubernetes accepts a class whatever it names. EKS installs neither the EBS nor the EFS driver by itself.",
  fix: "Install the driver's add-on, name a file system that exists, and keep one default class.",
  delays: "nothing",
  judges: ["storageClasses"],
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

function judgeDriver(
  context: CheckContext,
  subject: Subject,
  { provisioner, parameters, isDefault }: StorageClass,
): Verdict {
  const { fargateProfiles } = context.facts;
  if (!isKnown(provisioner)) return undecided(subject, lacking(provisioner, "a class's provisioner"));
  if (provisioner === "kubernetes.io/aws-ebs")
    return isDefault === true ? judgeOldPlugin(context, subject) : passed(subject);
  // Fargate mounts EFS volumes that are made by hand with no driver of the cluster's.
  const isStatic = provisioner === EFS && !known(parameters)?.provisioningMode;
  const found = findDriver(context, provisioner);
  if (found === true || (isStatic && itemsOf(fargateProfiles).length > 0)) return passed(subject);
  if (typeof found !== "string") return undecided(subject, found);
  const gap = isStatic && unreadIn(fargateProfiles);
  return gap ? undecided(subject, gap) : error(subject, `Its provisioner ${provisioner} is not installed.`, found);
}

/** EKS makes such a class, gp2, in every cluster. It matters only as the default, and once there is a claim. */
function judgeOldPlugin(context: CheckContext, subject: Subject): Verdict {
  const found = findDriver(context, EBS);
  if (typeof found !== "string") return found === true ? passed(subject) : undecided(subject, found);
  return warning(
    subject,
    `It is the default, and Kubernetes hands its claims to ${EBS}, which is not installed.`,
    found,
  );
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
  return fileSystem
    ? passedIfRead(subject, fileSystem.mountTargets)
    : undecided(subject, lacking(undefined, "the file system of a StorageClass"));
}
