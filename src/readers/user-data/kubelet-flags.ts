import type { Taint, UserData } from "../../facts/index.ts";

/** What a list of flags, each `--name=value`, tells the kubelet about its node. */
export function readKubeletFlags(flags: readonly string[]): Pick<UserData, "labels" | "taints" | "maxPods"> {
  const values = (name: string): string[] =>
    flags
      .filter((flag) => flag.startsWith(`--${name}=`))
      .flatMap((flag) => flag.slice(name.length + 3).split(","))
      .filter(Boolean);
  const labels = values("node-labels").map((label) => [label.split("=")[0], label.split("=")[1] ?? ""]);
  const maxPods = Number(values("max-pods").at(-1));
  return {
    labels: Object.fromEntries(labels),
    taints: values("register-with-taints").map(taintOf),
    ...(maxPods > 0 && { maxPods }),
  };
}

/** Reads `key=value:Effect` or `key:Effect`. */
export function taintOf(text: string): Taint {
  const [pair = "", effect = ""] = text.split(":");
  const [key = "", value] = pair.split("=");
  return { key, effect, ...(value && { value }) };
}

/** The flags in a command line, each as `--name=value` or `--name`. Quotes are dropped. */
export function flagsIn(line: string): string[] {
  const matches = line.replaceAll(/\\?["']/g, "").matchAll(/(?<=^|[\s=])(--[\w-]+)(?:(?:=| +)(?!--)(\S+))?/g);
  return [...matches].map(([, name = "", value]) => (value === undefined ? name : `${name}=${value}`));
}
