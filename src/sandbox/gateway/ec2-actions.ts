import { requestTagContext, resourceTagContext } from "../../iam/request.ts";
import type { AwsAction } from "../account/rights.ts";
import { findProfile, findTemplate, regionIn, type Table } from "../account/view.ts";
import { ACCOUNT } from "../protocol.ts";
import { type Asked, on, passing, tagContext, withTagging } from "./asked.ts";
import { type Choice, isLaunch, type LaunchCall, listIn, readLaunch } from "./launch-call.ts";

const ID_FIELDS = [
  ...["VolumeId", "InstanceId", "NetworkInterfaceId", "GroupId", "SubnetId", "VpcId", "RouteTableId"],
  ...["LaunchTemplateId", "EgressOnlyInternetGatewayId", "TransitGatewayAttachmentId"],
];

/** By the start of an id. */
const KINDS: Table<string> = {
  ...{ vol: "volume", i: "instance", eni: "network-interface", sg: "security-group", subnet: "subnet", vpc: "vpc" },
  ...{ rtb: "route-table", lt: "launch-template", ami: "image", snap: "snapshot", eipalloc: "elastic-ip" },
  ...{ igw: "internet-gateway", eigw: "egress-only-internet-gateway", nat: "natgateway", vpce: "vpc-endpoint" },
  ...{ sgr: "security-group-rule", tgw: "transit-gateway", "tgw-attach": "transit-gateway-attachment" },
};

export async function ec2(asked: Asked): Promise<AwsAction[]> {
  const { action, field, input, arn, view, region } = asked;
  if (/^(Describe|Get)/.test(action)) return [on(asked, "*")];
  if (isLaunch(asked)) return launching(asked, readLaunch(regionIn(view, region), asked));
  const made = field("TagSpecification.1.ResourceType");
  const template = findTemplate(regionIn(view, region), { name: field("LaunchTemplateName") });
  const ids = [...ID_FIELDS.map(field), ...listIn(input, "InstanceId"), ...listIn(input, "ResourceId"), template?.id];
  const used = await Promise.all(ids.flatMap((id) => (id && !made ? using(asked, id) : [])));
  return (used.length > 0 ? used : [on(asked, arn(`${made || "*"}/*`))]).flatMap((own) =>
    withTagging(asked, own, "CreateTags"),
  );
}

async function using(asked: Asked, id: string): Promise<AwsAction> {
  const kind = KINDS[id.replace(/-[^-]*$/, "")] ?? "*";
  const arn = asked.arn(`${kind}/${id}`);
  // The ARNs of images and snapshots name no account.
  return on(
    asked,
    kind === "image" || kind === "snapshot" ? arn.replace(ACCOUNT, "") : arn,
    await tagContext(asked, id),
  );
}

/** A fleet needs the right to run its instances too. */
async function launching(asked: Asked, launch: LaunchCall): Promise<AwsAction[]> {
  const { choices, isSpot } = launch;
  const running = { ...asked, action: "RunInstances" };
  const unique = (ids: (string | undefined)[]): string[] => [...new Set(ids.flatMap((id) => id ?? []))];
  const sources = unique(choices.flatMap(({ template, imageId, subnetId }) => [template?.id, imageId, subnetId]));
  const groups = unique(choices.flatMap(({ groupIds }) => groupIds));
  const made = ["instance", "volume", "network-interface", ...(isSpot ? ["spot-instances-request"] : [])];
  const isFleet = asked.action === "CreateFleet";
  const oneByTemplate = [...new Map(choices.map((choice) => [choice.template?.id, choice])).values()];
  return [
    ...(await Promise.all(isFleet ? sources.map((id) => using(asked, id)) : [])),
    ...(await Promise.all([...sources, ...groups].map((id) => using(running, id)))),
    ...oneByTemplate.flatMap((choice) => [
      ...(isFleet ? ["fleet", "instance", "volume"] : []).flatMap((kind) => making(asked, launch, choice, kind)),
      ...made.flatMap((kind) => making(running, launch, choice, kind)),
      ...passing(roleInProfile(asked, choice.profile), "ec2.amazonaws.com"),
    ]),
  ];
}

/** Each type of resource is judged with its own tags, from the call and from the template. */
function making(asked: Asked, launch: LaunchCall, { template }: Choice, kind: string): AwsAction[] {
  const tags = { ...template?.version.tags[kind], ...launch.tags[kind] };
  const resource = asked.arn(`${kind}/*`);
  if (Object.keys(tags).length === 0) return [on(asked, resource)];
  const context = requestTagContext(tags);
  const creation = { ...resourceTagContext("ec2", tags), ...context, "ec2:CreateAction": asked.action };
  return [on(asked, resource, context), { action: "ec2:CreateTags", resource, context: creation }];
}

function roleInProfile({ view, region }: Asked, profile: string | undefined): string | undefined {
  const found = findProfile(view, region, profile);
  return found && view.profileRoles[found];
}
