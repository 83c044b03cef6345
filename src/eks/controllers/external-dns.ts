import type { Statement } from "../../iam/policy.ts";
import type { ChartSource } from "../../values/chart-source.ts";
import type { DnsOwner } from "../../values/install.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { EVERYTHING, ZONES } from "../presets/reach.ts";
import { actions, allow, type PresetScope } from "../presets/scope.ts";
import { isDomain, isUnder, onZones } from "../presets/zones.ts";
import { type ArnOf, type Call, may, needs } from "./calls.ts";
import { type ControllerWithPreset, section } from "./controller.ts";
import type { InstallScope } from "./installation.ts";
import type { UpstreamChart } from "./upstream-chart.ts";
import { releaseOf } from "./upstream-chart.ts";

const NAME = "external-dns";

const CHART: UpstreamChart = {
  name: NAME,
  repository: "https://kubernetes-sigs.github.io/external-dns",
  versions: [[21, "1.21.1"]],
  images: { image: "registry.k8s.io/external-dns/external-dns" },
  nodeSelector: "nodeSelector",
  variables: { key: "env", as: "list" },
};

/** Version 0.22 reads another prefix by default, and would delete the records that it no longer sees asked for. */
const ANNOTATION_PREFIX = "external-dns.alpha.kubernetes.io/";

/** With a label of its own, the record of a zone's apex is inside the zone too. */
export const TXT_PREFIX = "owner-%{record_type}.";

/** Stands for `*` in the name of such a record, where a wildcard may not be. */
export const WILDCARD = "any-name";

export const externalDns: ControllerWithPreset<"external-dns"> = {
  name: NAME,
  workload: { name: NAME, namespace: NAME, program: /^external-dns$/ },
  addon: {
    name: NAME,
    order: "after",
    serviceAccount: `${NAME}/${NAME}`,
    needs: { to: "change records in Route 53", always: true, preset: NAME },
  },
  layout: {
    chart: NAME,
    variables: ["env"],
    flags: (values) => ({
      provider: typeof values.provider === "string" ? values.provider : (section(values, "provider").name ?? "aws"),
    }),
  },
  services: ["route53"],
  calls,
  needsAws: (args) => /--provider[= ]aws( |$)/.test(args.join(" ")),
  preset: { statements, demand: ZONES, eksctl: ["externalDNS"] },
  install: {
    key: "externalDns",
    upstream: CHART,
    source,
    needsInternet: () => "Route 53",
    // With any of these the records may be shared with another cluster, be meant to stay, or be marked otherwise.
    dns: (scope) =>
      ["txtOwnerId", "txtPrefix", "txtSuffix", "policy", "registry"].some((key) => key in (scope.settings.values ?? {}))
        ? undefined
        : { id: ownerId(scope), zones: scope.settings.zones ?? [] },
    serves: [
      { apiVersion: "networking.k8s.io/v1", kind: "Ingress", when: hasRecord },
      { apiVersion: "v1", kind: "Service", when: hasRecord },
    ],
  },
};

/** Two clusters with one id would each delete the other's records. */
function ownerId({ account, region, clusterName }: InstallScope): string {
  return `hawser-${account}-${region}-${clusterName}`;
}

function source(scope: InstallScope): ChartSource {
  const { zones = [], values: given = {} } = scope.settings;
  const [domains, ids] = [zones.filter(isDomain), zones.filter((zone) => !isDomain(zone))];
  // It takes only what passes both kinds of filter, so a mix of them is left to the role.
  const isMixed = zones.includes(EVERYTHING) || (domains.length > 0 && ids.length > 0);
  const values = {
    provider: { name: "aws" },
    policy: "sync",
    txtOwnerId: ownerId(scope),
    ...(!("txtSuffix" in given) && { txtPrefix: TXT_PREFIX }),
    annotationPrefix: ANNOTATION_PREFIX,
    triggerLoopOnEvent: true,
    ...(!isMixed && domains.length > 0 && { domainFilters: domains }),
    extraArgs: {
      "txt-wildcard-replacement": WILDCARD,
      // A domain need not be a zone of its own.
      ...(!isMixed && domains.length > 0 && { "aws-zone-match-parent": true }),
      ...(!isMixed && ids.length > 0 && { "zone-id-filter": ids }),
    },
  };
  const release = releaseOf(CHART, scope, values, { AWS_DEFAULT_REGION: scope.region });
  // The chart takes these as a list too, which would replace Hawser's whole.
  if (!Array.isArray(given.extraArgs)) return release;
  const own = Object.entries(values.extraArgs).flatMap(([flag, value]) =>
    [value].flat().map((one) => (one === true ? `--${flag}` : `--${flag}=${one}`)),
  );
  return { ...release, values: { ...release.values, extraArgs: [...new Set([...own, ...given.extraArgs])] } };
}

function hasRecord({ metadata, spec }: KubeObject, dns: DnsOwner | undefined): boolean {
  const { rules = [] } = (spec ?? {}) as { rules?: ReadonlyArray<{ host?: string }> };
  const annotated = metadata.annotations?.[`${ANNOTATION_PREFIX}hostname`]?.split(",") ?? [];
  const hosts = [...annotated, ...rules.flatMap(({ host }) => host ?? [])];
  return hosts.some((host) =>
    (dns?.zones ?? [EVERYTHING]).some((zone) => !isDomain(zone) || isUnder(host.trim(), zone)),
  );
}

function calls(arn: ArnOf): Call[] {
  const zone = arn("route53", "hostedzone/", "");
  return [
    ...needs("route53", "ListHostedZones"),
    ...needs("route53", "ListResourceRecordSets ChangeResourceRecordSets", zone),
    ...may("route53", "ListTagsForResources", zone),
  ];
}

function statements(scope: PresetScope): Statement[] {
  const reads = actions("route53", "ListResourceRecordSets", "ListTagsForResources");
  return [allow("route53:ListHostedZones"), ...onZones(scope, reads)];
}
