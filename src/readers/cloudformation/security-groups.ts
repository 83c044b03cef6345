import {
  eksSecurityGroup,
  isKnown,
  known,
  type Listing,
  OPEN_EGRESS,
  pending,
  type SecurityGroup,
  type SecurityGroupRule,
  Unknown,
  unknown,
} from "../../facts/index.ts";
import { type Json, recordsOf, textOf } from "../json.ts";
import type { Item, Model } from "./model.ts";
import { count, FROM_OUTSIDE, field, isFromOutside, sureText, tags } from "./values.ts";

type Direction = "Ingress" | "Egress";

const PROTOCOLS: ReadonlyMap<unknown, SecurityGroupRule["protocol"]> = new Map([
  ["-1", "all"],
  ["tcp", "tcp"],
  ["6", "tcp"],
  ["udp", "udp"],
  ["17", "udp"],
]);

export function securityGroupsIn(model: Model): SecurityGroup[] {
  return model.ofType("AWS::EC2::SecurityGroup").map((item) => {
    const egress = declaredRules(model, item, "Egress");
    return {
      ...model.thing(item),
      ingress: rulesOf(declaredRules(model, item, "Ingress")),
      // CloudFormation takes the default rule away as soon as there is any other.
      egress: egress.items.length > 0 ? rulesOf(egress) : { ...egress, items: OPEN_EGRESS },
      name: sureText(item.properties.GroupName),
      tags: tags(item.properties.Tags),
    };
  });
}

/** The group that EKS makes, with the rules that the templates add to it. */
export function clusterSecurityGroup(model: Model, cluster: Item): SecurityGroup {
  const id = cluster.attribute("ClusterSecurityGroupId");
  const group = eksSecurityGroup(id, cluster.ref);
  // AWS does not say whether the cluster's own tags reach it.
  const keys = Object.keys(known(tags(cluster.properties.Tags ?? field(cluster.properties.Config, "tags"))) ?? {});
  const unsure = Object.fromEntries(keys.map((key) => [key, pending("tag")]));
  const added = rulesOf(separateRules(model, id, "Ingress"));
  return {
    ...group,
    stage: "planned",
    tags: { ...unsure, ...known(group.tags) },
    ingress: { ...added, items: [...group.ingress.items, ...added.items] },
  };
}

function separateRules(model: Model, id: string, direction: Direction): Listing<Json> {
  const { items, complete } = model.attached(`AWS::EC2::SecurityGroup${direction}`, "GroupId", id);
  return { items: items.map(({ properties }) => properties), complete };
}

function declaredRules(model: Model, { ref, properties }: Item, direction: Direction): Listing<Json> {
  const inline = properties[`SecurityGroup${direction}`];
  const separate = separateRules(model, ref, direction);
  return {
    items: [...recordsOf(inline), ...separate.items],
    complete: inline instanceof Unknown ? inline : separate.complete,
  };
}

function rulesOf({ items, complete }: Listing<Json>): Listing<SecurityGroupRule> {
  return {
    items: items.flatMap(ruleOf),
    complete: items.some(({ IpProtocol }) => isFromOutside(IpProtocol)) ? FROM_OUTSIDE : complete,
  };
}

function ruleOf(rule: Json): SecurityGroupRule[] {
  const protocol = PROTOCOLS.get(textOf(rule.IpProtocol)?.toLowerCase());
  if (!protocol) return [];
  const [from, to] = [rule.FromPort, rule.ToPort].map(count);
  const ports = isKnown(from) && isKnown(to) ? { from, to } : FROM_OUTSIDE;
  return [{ protocol, ...(protocol !== "all" && { ports }), peer: peerOf(rule) }];
}

function peerOf(rule: Json): SecurityGroupRule["peer"] {
  const group = textOf(rule.SourceSecurityGroupId ?? rule.DestinationSecurityGroupId);
  const cidr = textOf(rule.CidrIp ?? rule.CidrIpv6);
  if (isFromOutside([group, cidr])) return FROM_OUTSIDE;
  if (group !== undefined) return { group };
  return cidr === undefined ? unknown("A rule names a prefix list, whose ranges are not in the template.") : { cidr };
}
