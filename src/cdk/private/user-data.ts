import { Token } from "aws-cdk-lib";
import type { Construct } from "constructs";
import { CNI } from "../../eks/addons.ts";
import { isWindows } from "../../eks/images.ts";
import { PREFIX_DELEGATION } from "../../eks/instance-types.ts";
import { al2023UserData } from "../../eks/user-data/al2023.ts";
import { type ClusterDetails, MAX_USER_DATA_BYTES } from "../../eks/user-data/bootstrap.ts";
import { bottlerocketUserData } from "../../eks/user-data/bottlerocket.ts";
import { isPlainText } from "../../eks/user-data/mime.ts";
import { namesOwnInterpreter } from "../../eks/user-data/script.ts";
import { type WindowsBootstrap, windowsUserData } from "../../eks/user-data/windows.ts";
import { isJsonObject } from "../../values/json.ts";
import type { Link } from "./link.ts";
import { serviceAddress, usualServiceCidr } from "./network.ts";
import type { NodeSettings } from "./node-settings.ts";
import { proxyOf } from "./proxy.ts";
import { fail, warn } from "./validate.ts";

/** What the cluster's endpoint and certificate authority add once CloudFormation fills them in. */
const ROOM_FOR_TOKENS = 1_600;

/** Renders the user data, with a further script if there is one. Undefined if EKS supplies all that is needed. */
export type UserDataWriter = (script?: string) => string | undefined;

export function userDataWriter(scope: Construct, settings: NodeSettings): UserDataWriter {
  const { props, link, labels, taints, managed, image } = settings;
  const eksBootstraps = managed && props.ami === undefined;
  if (!eksBootstraps) warnOfPodLimit(scope, settings);
  const bootstrap = {
    join: eksBootstraps ? undefined : { cluster: clusterDetails(scope, settings), labels, taints },
    maxPods: props.maxPods ?? (eksBootstraps ? undefined : ipv6PodLimit(settings)),
    proxy: proxyOf(scope, link),
  };
  if (isWindows(image.family)) return (script) => windowsText(scope, { ...props, ...bootstrap }, script);
  return (script) => {
    // Joined to another, a script would lose its interpreter, or get the other's.
    const areApart = [script, props.preBootstrap].some((text) => text && namesOwnInterpreter(text));
    const firstScript = checkedScript(scope, "preBootstrap", areApart ? script : undefined);
    const scripts = [areApart ? undefined : script, props.preBootstrap].filter(Boolean);
    const preBootstrap = checkedScript(scope, "preBootstrap", scripts.join("\n") || undefined);
    const postBootstrap = checkedScript(scope, "postBootstrap", props.postBootstrap);
    const text =
      image.family === "bottlerocket"
        ? bottlerocketUserData({ ...bootstrap, settings: props.bottlerocket })
        : al2023UserData({ ...bootstrap, kubelet: props.kubelet, firstScript, preBootstrap, postBootstrap });
    if (text) checkLength(scope, text);
    return text;
  };
}

/** Pods get prefixes there, of which nodeadm's own limit knows nothing. */
function ipv6PodLimit({ link, props }: NodeSettings): number | undefined {
  const isLeftOpen = link.traits.ipFamily === "ipv6" && props.kubelet?.config?.maxPods === undefined;
  return isLeftOpen ? PREFIX_DELEGATION.cap : undefined;
}

function windowsText(scope: Construct, bootstrap: WindowsBootstrap, script: string | undefined): string | undefined {
  const commands = script?.replace(/<\/?(powershell|persist)>(true)?/g, "").trim();
  const preBootstrap = [commands, bootstrap.preBootstrap].filter(Boolean).join("\n");
  checkedScript(scope, "preBootstrap", preBootstrap);
  checkedScript(scope, "postBootstrap", bootstrap.postBootstrap);
  const text = windowsUserData({ ...bootstrap, preBootstrap });
  if (text) checkLength(scope, text);
  return text;
}

function clusterDetails(scope: Construct, settings: NodeSettings): ClusterDetails {
  const { link } = settings;
  const serviceCidr = serviceCidrOf(scope, settings);
  return {
    name: link.traits.name,
    endpoint: link.need(scope, "clusterEndpoint", link.traits.endpoint),
    certificateAuthority: link.need(scope, "clusterCertificateAuthorityData", link.traits.certificateAuthority)(scope),
    serviceCidr,
    dnsAddress: serviceAddress(serviceCidr, 10, link.traits.ipFamily),
  };
}

function serviceCidrOf(scope: Construct, { props, link }: NodeSettings): string {
  const stated = props.serviceCidr ?? link.traits.serviceCidr;
  if (stated) return stated;
  if (link.traits.ipFamily === "ipv6") return link.need<string>(scope, "serviceCidr", undefined);
  const problem = "The cluster does not state its service range, and CloudFormation cannot read it.";
  const cure = "Set serviceCidr to the serviceIpv4Cidr that `aws eks describe-cluster` shows.";
  const usual = usualServiceCidr(link.need(scope, "vpc", link.traits.vpc)) ?? fail(scope, `${problem} ${cure}`);
  warn(
    scope,
    "service-cidr",
    `${problem} The nodes assume ${usual}, EKS's usual choice; if it is wrong, pods have no DNS. ${cure}`,
  );
  return usual;
}

/** Such a script travels in base64, where CloudFormation could fill in no token. */
export function checkedScript(scope: Construct, prop: string, script: string | undefined): string | undefined {
  if (script === undefined || !Token.isUnresolved(script) || isPlainText(script)) return script;
  const rule = "plain ASCII, with Unix line ends, no line that starts with -- and none of 999 characters";
  return fail(scope, `${prop} holds a value that is known only at deployment, so it must be ${rule}.`);
}

function checkLength(scope: Construct, text: string): void {
  const bytes = Buffer.byteLength(text) + (Token.isUnresolved(text) ? ROOM_FOR_TOKENS : 0);
  if (bytes <= MAX_USER_DATA_BYTES) return;
  const cure = "Fetch long scripts at boot, and keep only the needed certificates in proxy.caBundle.";
  fail(scope, `The user data comes to about ${bytes} bytes, and EC2 takes ${MAX_USER_DATA_BYTES}. ${cure}`);
}

export function usesPrefixDelegation(link: Link): boolean {
  const env = link.addons.get(CNI)?.options.config?.env;
  return isJsonObject(env) && String(env.ENABLE_PREFIX_DELEGATION) === "true";
}

function warnOfPodLimit(scope: Construct, { props, link }: NodeSettings): void {
  if (!usesPrefixDelegation(link) || (props.maxPods ?? props.kubelet?.config?.maxPods) !== undefined) return;
  warn(
    scope,
    "max-pods",
    "These nodes do not raise their pod limit for the CNI's prefix delegation. Set maxPods, such as to 110.",
  );
}
