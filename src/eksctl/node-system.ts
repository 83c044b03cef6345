import type { ImageFamily } from "../eks/images.ts";
import { WINDOWS_FAMILIES } from "../eks/images.ts";
import { isJsonObject, mergeObjects } from "../values/json.ts";
import type { Field } from "./field.ts";
import type { GroupTarget } from "./group-target.ts";

/** The image, and what runs on it. */
export function convertSystem(group: Field, target: GroupTarget): void {
  const windows = windowsFamilyOf(group.get("amiFamily").text() ?? "");
  if (windows) convertWindows(group, windows, target);
  else convertLinux(group, target);
  const runtime = group.get("containerRuntime");
  if (runtime.text() !== "containerd") runtime.leave("Nodes run containerd.");
  convertBottlerocket(group.get("bottlerocket"), target);
}

/** Hawser's name for one of eksctl's, such as WindowsServer2022CoreContainer. */
export function windowsFamilyOf(amiFamily: string): ImageFamily | undefined {
  const [, year, edition] = /^windowsserver(\d{4})(core|full)container$/.exec(amiFamily.toLowerCase()) ?? [];
  return WINDOWS_FAMILIES.find((family) => family === `windows-${year}${edition === "full" ? "-full" : ""}`);
}

function convertWindows(group: Field, family: ImageFamily, { draft, keys, managed }: GroupTarget): void {
  const ami = group.get("ami");
  // Without it this would be a group of Linux nodes.
  draft.require([...keys, "image"], group.get("amiFamily"), isOwnAmi(ami) ? { family } : family);
  if (isOwnAmi(ami)) draft.set([...keys, "image", "id"], ami);
  // Hawser taints Windows nodes unless it is told not to, and eksctl does not.
  if (!group.get("taints").isSet) draft.set([...keys, "taints"], group.get("taints"), []);
  const commands = group.get("preBootstrapCommands");
  if (commands.isSet) draft.set([...keys, "preBootstrap"], commands, `${commands.texts().join("\n").trimEnd()}\n`);
  const dns = group.get("clusterDNS");
  if (dns.isSet && !managed) draft.set([...keys, "kubelet", "flags"], dns, [`--cluster-dns=${dns.text()}`]);
}

function isOwnAmi(ami: Field): boolean {
  return ami.isSet && !/^(auto|auto-ssm)$/.test(ami.text() ?? "");
}

function convertLinux(group: Field, target: GroupTarget): void {
  const { draft, keys } = target;
  convertImage(group, target);
  const commands = group.get("preBootstrapCommands");
  if (commands.isSet) draft.set([...keys, "preBootstrap"], commands, scriptOf(commands.texts()));
  const kubelet = group.get("kubeletExtraConfig");
  if (kubelet.isSet) draft.set([...keys, "kubelet", "config"], kubelet, kubelet.value());
  const dns = group.get("clusterDNS");
  if (dns.isSet) draft.set([...keys, "kubelet", "config", "clusterDNS"], dns, [dns.text()]);
}

function convertImage(group: Field, { draft, keys }: GroupTarget): void {
  const [named, ami] = [group.get("amiFamily"), group.get("ami")];
  const given = named.text()?.toLowerCase();
  const family = given?.startsWith("bottlerocket") ? "bottlerocket" : "al2023";
  const isExact = given === "bottlerocket" || given === "amazonlinux2023";
  if (given?.includes("fips"))
    named.refuse("Hawser has no FIPS image. Give `amiFamily: Bottlerocket`, and a FIPS one as `ami`.");
  else if (!isExact) named.leave(`Hawser has no ${named.text()} image, so this group runs ${family}.`);
  const hasOwnAmi = isOwnAmi(ami);
  if (hasOwnAmi && isExact) {
    draft.set([...keys, "image"], named, { family });
    draft.set([...keys, "image", "id"], ami);
    return;
  }
  if (hasOwnAmi)
    ami.leave("Hawser bootstraps only an AMI whose `amiFamily` is AmazonLinux2023, Bottlerocket or Windows.");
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
