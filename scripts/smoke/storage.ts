import { claim } from "../../test/support/objects.ts";
import { type Part, runPod } from "./part.ts";

const CLASSES = ["efs", "ebs"];

/** A pod mounts a claim of each kind. */
export const storage: Part = {
  keys: { storage: Object.fromEntries(CLASSES.map((type) => [type, { type }])) },
  dollarsAnHour: 0,
  prove: (trial) =>
    runPod(
      trial,
      "with-claims",
      { volumes: CLASSES.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })) },
      { volumeMounts: CLASSES.map((name) => ({ name, mountPath: `/${name}` })) },
      CLASSES.map((name) => claim(name, name)),
    ),
};
