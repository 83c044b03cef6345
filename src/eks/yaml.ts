import { stringify } from "yaml";

/** Kubernetes, nodeadm and cloud-init read YAML 1.1, in which an unquoted `on` or `no` is no string. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
}
