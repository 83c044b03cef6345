import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { backendsOf } from "../spec/state.ts";
import type { Backend } from "../values/backend.ts";

export function stateBucket(account: string, region: string): string {
  return `hawser-state-${account}-${region}`;
}

/** The same for every clone: nothing in it comes from a file's name or path. */
export function stateKey(spec: Pick<ClusterSpec, "name" | "region" | "state">): string {
  const own = backendsOf(spec).managed?.name;
  return `${spec.region}/${spec.name}/${own === undefined ? "cluster" : `specs/${own}`}.tfstate`;
}

/** With no `account` in the spec it has no bucket, until a run knows its caller. */
export function managedBackend(spec: ClusterSpec): Backend {
  const { account, region } = spec;
  const bucket = account && { bucket: stateBucket(account, region) };
  const settings = { ...bucket, key: stateKey(spec), region, encrypt: true, use_lockfile: true };
  return { type: "s3", settings, isManaged: true };
}

export interface StateRight {
  readonly sid: string;
  /** To read a state, to lock and write it, or to make the bucket, which one caller does once. */
  readonly need: "read" | "write" | "set-up";
  readonly actions: readonly string[];
  readonly resource: string;
}

const SET_UP = [
  "s3:CreateBucket",
  "s3:PutBucketPublicAccessBlock",
  "s3:GetEncryptionConfiguration",
  "s3:PutEncryptionConfiguration",
  "s3:GetBucketPolicy",
  "s3:PutBucketPolicy",
  "s3:PutBucketVersioning",
];

export function stateRights(partition: string, bucket: string, key: string): StateRight[] {
  const arn = `arn:${partition}:s3:::${bucket}`;
  const onLock = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"];
  return [
    { sid: "StateBucket", need: "read", actions: ["s3:ListBucket", "s3:GetBucketVersioning"], resource: arn },
    { sid: "ReadState", need: "read", actions: ["s3:GetObject"], resource: `${arn}/${key}` },
    { sid: "WriteState", need: "write", actions: ["s3:PutObject"], resource: `${arn}/${key}` },
    { sid: "StateLock", need: "write", actions: onLock, resource: `${arn}/${key}.tflock` },
    { sid: "MakeStateBucket", need: "set-up", actions: SET_UP, resource: arn },
  ];
}

/** For a built root, which cannot make the bucket that its own state is in. */
export function builtStateNotes({
  backend,
  region,
}: {
  readonly backend?: Backend;
  readonly region: string;
}): string[] {
  if (!backend?.isManaged) return [];
  const made = "The state is in a bucket that the first `hawser apply` in the account and region makes.";
  const flag = `-backend-config=bucket=${stateBucket("ACCOUNT", region)}`;
  return [backend.settings.bucket ? made : `${made} Set \`account\` in the spec, or give init its name: ${flag}`];
}
