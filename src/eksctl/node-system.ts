import { isJsonObject, mergeObjects } from "../values/json.ts";
import type { Field } from "./field.ts";
import type { GroupTarget } from "./node-group.ts";

/** The image, and what runs on it. */
export function convertSystem(group: Field, target: GroupTarget): void {
  const { draft, keys } = target;
  convertImage(group, target);
  const commands = group.get("preBootstrapCommands");
  if (commands.isSet) draft.set([...keys, "preBootstrap"], commands, scriptOf(commands.texts()));
  const kubelet = group.get("kubeletExtraConfig");
  if (kubelet.isSet) draft.set([...keys, "kubelet", "config"], kubelet, kubelet.value());
  const dns = group.get("clusterDNS");
  if (dns.isSet) draft.set([...keys, "kubelet", "config", "clusterDNS"], dns, [dns.text()]);
  const runtime = group.get("containerRuntime");
  if (runtime.text() !== "containerd") runtime.leave("Nodes run containerd.");
  convertBottlerocket(group.get("bottlerocket"), target);
}

function convertImage(group: Field, { draft, keys }: GroupTarget): void {
  const [named, ami] = [group.get("amiFamily"), group.get("ami")];
  const given = named.text()?.toLowerCase();
  const family = given?.startsWith("bottlerocket") ? "bottlerocket" : "al2023";
  const isExact = given === "bottlerocket" || given === "amazonlinux2023";
  if (given?.includes("fips"))
    named.refuse("Hawser has no FIPS image. Give `amiFamily: Bottlerocket`, and a FIPS one as `ami`.");
  else if (!isExact) named.leave(`Hawser has no ${named.text()} image, so this group runs ${family}.`);
  const hasOwnAmi = ami.isSet && !/^(auto|auto-ssm)$/.test(ami.text() ?? "");
  if (hasOwnAmi && isExact) {
    draft.set([...keys, "image"], named, { family });
    draft.set([...keys, "image", "id"], ami);
    return;
  }
  if (hasOwnAmi) ami.leave("Hawser bootstraps only an AMI whose `amiFamily` is AmazonLinux2023 or Bottlerocket.");
  if (family === "bottlerocket") draft.set([...keys, "image"], named, family);
}

/** eksctl runs each command as a script of its own, so one's `cd` or `exit` must not reach the next. */
function scriptOf(commands: readonly string[]): string {
  const isPlain = (command: string): boolean => commands.length === 1 || !/\b(cd|exit|exec|set|export)\b/.test(command);
  return commands
    .map((command) => (isPlain(command) ? `${command.trimEnd()}\n` : `(\n${command.trimEnd()}\n)\n`))
    .join("");
}

function convertBottlerocket(section: Field, { draft, keys }: GroupTarget): void {
  const settings = section.get("settings").value() ?? {};
  const enabled = section.get("enableAdminContainer").flag();
  const admin = enabled === undefined ? {} : { "host-containers": { admin: { enabled } } };
  if (!section.get("settings").isSet && enabled === undefined) return;
  draft.set([...keys, "bottlerocket"], section, isJsonObject(settings) ? mergeObjects(admin, settings) : settings);
}
