import type { PolicyDocument } from "../iam/policy.ts";
import type { Location } from "../values/finding.ts";
import type { Misspelling } from "../values/spelling.ts";
import type { Fact, Id, Listing, Ordered, Thing } from "./fact.ts";

export interface Policy {
  /** A managed policy's ARN, or an inline policy's name. */
  readonly name: string;
  /**
   * `Statement` is always a list, and any text in it may hold `pending()` marks. Leave the document out for a policy
   * that AWS manages and you have not read: the rules know those that matter.
   */
  readonly document?: Fact<PolicyDocument>;
  readonly location?: Location;
}

/** Its `id` is its ARN, with its path. */
export interface Role extends Thing {
  /** Write an IRSA condition's key as `<issuer>:sub`, where the issuer is `Cluster.issuer`, pending or not. */
  readonly trust?: Fact<PolicyDocument>;
  /** Attached and inline. */
  readonly policies?: Listing<Policy>;
  readonly boundary?: Fact<Policy | null>;
}

/** An IAM OIDC provider. Its `id` is its ARN, which ends in `oidc-provider/<issuer>`. */
export interface OidcProvider extends Thing {
  /** Without `https://`. */
  readonly issuer: Fact<string>;
  readonly audiences?: Fact<readonly string[]>;
}

export interface PodIdentityAssociation extends Thing {
  readonly namespace: string;
  readonly serviceAccount: string;
  readonly role: Fact<Id>;
}

/** A KMS key. Its `id` is its ARN. */
export interface Key extends Thing {
  /** `null` is the default policy, which only lets the account's IAM policies decide. */
  readonly policy?: Fact<PolicyDocument | null>;
  /** False if it is disabled or about to be deleted. */
  readonly enabled?: Fact<boolean>;
  /** Such as `alias/aws/ebs`. These admit every principal of the account through their service. */
  readonly managedByAws?: boolean;
  /** The ARNs of the principals that hold a grant. */
  readonly grantees?: Listing<string>;
}

export interface AccessPolicy {
  /** Such as `AmazonEKSClusterAdminPolicy`, or its ARN. */
  readonly name: string;
  readonly scope: "cluster" | "namespace";
}

/** Give each declaration an `id` of its own, so that two for one principal stay two. */
export interface AccessEntry extends Thing {
  /** The ARN as written. */
  readonly principal: Fact<string>;
  /** Such as `STANDARD` or `EC2_LINUX`. */
  readonly type: string;
  readonly groups?: Fact<readonly string[]>;
  readonly policies?: Listing<AccessPolicy>;
}

/** A row as written, however broken. */
export interface AwsAuthRow {
  /** `rolearn` in mapRoles, `userarn` in mapUsers. */
  readonly arn?: string;
  readonly username?: string;
  readonly groups: readonly string[];
  /** Fields that the authenticator ignores, and that look like one that it reads. */
  readonly misspelt?: readonly Misspelling[];
  readonly location?: Location;
}

/** One key of aws-auth. `readAwsAuthData` in the readers makes these from the ConfigMap's data. */
export interface AwsAuthKey {
  readonly rows: readonly AwsAuthRow[];
  /** Why the authenticator cannot read this key, and so drops all its rows. It quotes nothing from the text. */
  readonly syntaxError?: string;
  readonly location?: Location;
}

/** `null`: this source does not hold that key. */
export interface AwsAuthData {
  readonly mapRoles: Fact<AwsAuthKey | null>;
  readonly mapUsers: Fact<AwsAuthKey | null>;
  readonly mapAccounts?: Fact<AwsAuthKey | null>;
  /** Keys that the authenticator ignores, and that look like one that it reads. */
  readonly misspelt?: readonly Misspelling[];
}

/** The aws-auth ConfigMap as it stands, or one thing that writes it. */
export interface AwsAuthSource extends Ordered, AwsAuthData {
  /**
   * - `stored`: the map as the cluster holds it.
   * - `create`: creates the map, and fails if it exists (`kubernetes_config_map`).
   * - `patch`: replaces whole keys, and fails if the map does not exist (`kubernetes_config_map_v1_data`).
   * - `apply`: creates the map or replaces whole keys (`kubectl apply`, the CDK's AwsAuth).
   * - `merge`: creates the map or adds rows, and keeps the others (Hawser).
   */
  readonly writes: "stored" | "create" | "patch" | "apply" | "merge";
  /** If its text is not known yet, the ARNs of the roles and instance profiles that the text is built from. */
  readonly builtFrom?: Listing<string>;
  /** What it held before, if the input changes it. */
  readonly previous?: AwsAuthData;
}
