import { unlessNotFound } from "../../../clients/aws/errors.ts";
import { allPages } from "../../../clients/aws/pages.ts";
import { queueName, ruleNames } from "../../../design/compute/karpenter.ts";
import type { Finder, Search } from "../found.ts";
import { flatMapAsync, hasRole, ifTagged, isKnown } from "../found.ts";

const LABEL = "karpenter";
const TARGET_ID = "queue";

/** Karpenter has a profile also where the user brought its nodes' role. */
async function mayHaveKarpenter(search: Search): Promise<boolean> {
  if (isKnown(search, "aws_sqs_queue") || isKnown(search, "aws_cloudwatch_event_rule")) return true;
  const profiles = await search.all("aws_iam_instance_profile");
  return profiles.some(({ label }) => label.startsWith("karpenter_")) || hasRole(search, "karpenter_");
}

export const findQueues: Finder = async (search) => {
  if (!(await mayHaveKarpenter(search))) return [];
  const sqs = await search.aws.sqs();
  const { QueueUrl } = (await unlessNotFound(sqs.getQueueUrl({ QueueName: queueName(search.design) }))) ?? {};
  if (!QueueUrl) return [];
  const listed = await unlessNotFound(sqs.listQueueTags({ QueueUrl }));
  return ifTagged(search, listed?.Tags, { label: LABEL, id: QueueUrl });
};

export const findQueuePolicies: Finder = async (search) =>
  flatMapAsync(await search.all("aws_sqs_queue"), async (parent) => {
    const { id } = parent;
    const sqs = await search.aws.sqs();
    const queue = await unlessNotFound(sqs.getQueueAttributes({ QueueUrl: id, AttributeNames: ["Policy"] }));
    return queue?.Attributes?.Policy ? [{ label: LABEL, id, attributes: { queue_url: id }, parent }] : [];
  });

export const findEventRules: Finder = async (search) => {
  if (!(await mayHaveKarpenter(search))) return [];
  const events = await search.aws.eventBridge();
  return flatMapAsync(Object.entries(ruleNames(search.design)), async ([key, Name]) => {
    const ResourceARN = (await unlessNotFound(events.describeRule({ Name })))?.Arn;
    const listed = ResourceARN ? await unlessNotFound(events.listTagsForResource({ ResourceARN })) : undefined;
    // The provider crashes on a rule with no `is_enabled`, before it reads the true value.
    const attributes = { force_destroy: false, is_enabled: true };
    return ifTagged(search, listed?.Tags, { label: LABEL, key, id: Name, attributes });
  });
};

export const findEventTargets: Finder = async (search) =>
  flatMapAsync(await search.all("aws_cloudwatch_event_rule"), async (parent) => {
    const { id: Rule, key } = parent;
    const events = await search.aws.eventBridge();
    const ids = await unlessNotFound(
      allPages(
        (NextToken) => events.listTargetsByRule({ Rule, NextToken }),
        (page) => page.Targets?.map(({ Id }) => Id),
      ),
    );
    const attributes = { rule: Rule, target_id: TARGET_ID, event_bus_name: "default", force_destroy: false };
    return ids?.includes(TARGET_ID) ? [{ label: LABEL, key, id: `${Rule}-${TARGET_ID}`, attributes, parent }] : [];
  });
