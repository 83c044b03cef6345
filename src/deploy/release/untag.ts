import { unlessNotFound } from "../../clients/aws/errors.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { StateResource } from "../../clients/engine/state.ts";
import { CLUSTER_TAG } from "../../design/design.ts";
import { OWNER_TAG } from "../../render/terraform/owner-tags.ts";

const KEYS = [CLUSTER_TAG, OWNER_TAG];

type Untag = (aws: Aws, id: string, resource: StateResource) => Promise<unknown>;

const ofEks: Untag = async (aws, _, one) => {
  const resourceArn = one.text("arn") ?? one.text("access_entry_arn") ?? one.text("association_arn");
  return (await aws.eks()).untagResource({ resourceArn, tagKeys: KEYS });
};

const ofEc2: Untag = async (aws, id) =>
  (await aws.ec2()).deleteTags({ Resources: [id], Tags: KEYS.map((Key) => ({ Key })) });

/** A log group keeps its tag, which counts only beside a cluster that has it too. */
const BY_TYPE: Readonly<Record<string, Untag>> = {
  aws_iam_role: async (aws, RoleName) => (await aws.iam()).untagRole({ RoleName, TagKeys: KEYS }),
  aws_iam_instance_profile: async (aws, InstanceProfileName) =>
    (await aws.iam()).untagInstanceProfile({ InstanceProfileName, TagKeys: KEYS }),
  aws_iam_openid_connect_provider: async (aws, OpenIDConnectProviderArn) =>
    (await aws.iam()).untagOpenIDConnectProvider({ OpenIDConnectProviderArn, TagKeys: KEYS }),
  aws_kms_key: async (aws, KeyId) => (await aws.kms()).untagResource({ KeyId, TagKeys: KEYS }),
  aws_efs_file_system: async (aws, ResourceId) => (await aws.efs()).untagResource({ ResourceId, TagKeys: KEYS }),
  aws_sqs_queue: async (aws, QueueUrl) => (await aws.sqs()).untagQueue({ QueueUrl, TagKeys: KEYS }),
  aws_cloudwatch_event_rule: async (aws, _, one) =>
    (await aws.eventBridge()).untagResource({ ResourceARN: one.text("arn"), TagKeys: KEYS }),
  aws_autoscaling_group: async (aws, ResourceId) =>
    (await aws.autoScaling()).deleteTags({
      Tags: [{ ResourceId, ResourceType: "auto-scaling-group", Key: OWNER_TAG }],
    }),
  aws_cloudwatch_log_group: async () => {},
};

/** Takes away the tags by which a lost state is rebuilt, or a later run would take the thing back. */
export async function untag(aws: Aws, resource: StateResource): Promise<void> {
  const isTagged =
    resource.text(`tags_all.${CLUSTER_TAG}`) !== undefined ||
    JSON.stringify(resource.value("tag") ?? "").includes(OWNER_TAG);
  const remove = BY_TYPE[resource.type] ?? (resource.type.startsWith("aws_eks_") ? ofEks : ofEc2);
  const id = resource.text("id");
  if (isTagged && id) await unlessNotFound(remove(aws, id, resource));
}
