import { type Volume, volumeProblem } from "../../eks/volumes.ts";
import { quote } from "../faults.ts";
import type { Path } from "../source.ts";
import { type Problems, unused } from "./problems.ts";

/** For a node's disk, and for the volumes of an EBS class. */
export function* volumeProblems(volume: Volume, path: Path): Problems {
  const { type, iops } = volume;
  const needsIops = type.startsWith("io");
  if (type !== "gp3") yield* unused(volume, path, ["throughput"], `only gp3 has this setting, not ${type}. Remove it.`);
  if (type !== "gp3" && !needsIops)
    yield* unused(volume, path, ["iops"], `${type} has no provisioned IOPS. Remove it.`);
  if (needsIops && iops === undefined)
    yield { path: [...path, "iops"], message: `A volume of type ${type} needs this. Give it.` };
  const { setting, cure } = volumeProblem(volume) ?? {};
  if (setting) yield { path: [...path, setting], message: `EC2 refuses ${quote(volume[setting])}. ${cure}` };
}
