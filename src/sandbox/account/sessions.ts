import { randomBytes } from "node:crypto";
import { nameInArn } from "../../values/arn.ts";
import { partitionOf } from "../../values/partition.ts";
import { ACCOUNT, OPERATOR } from "../protocol.ts";
import type { Principal, Table, View } from "./view.ts";

/** Who a call comes from. */
export interface Identity {
  /** As GetCallerIdentity gives it. */
  readonly arn: string;
  /** The role or user, with its path. */
  readonly principalArn: string;
  /** Changes when a role is deleted and made again. */
  readonly principalId: string;
  readonly sessionName?: string;
  readonly tags?: Table<string>;
}

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

export interface Session {
  readonly identity: Identity;
  readonly credentials: Credentials;
}

export function sessionOf(role: Principal, sessionName: string, tags?: Table<string>): Identity {
  const arn = role.arn.replace(/:iam::(\d+):.*/, `:sts::$1:assumed-role/${nameInArn(role.arn)}/${sessionName}`);
  return { arn, principalArn: role.arn, principalId: role.id, sessionName, tags };
}

/** Every access key that the account knows. */
export class Sessions {
  private readonly issued = new Map<string, Session>();

  issue(identity: Identity, seconds = 3600): Required<Credentials> {
    const credentials = {
      accessKeyId: `ASIA${randomBytes(8).toString("hex").toUpperCase()}`,
      secretAccessKey: randomBytes(20).toString("hex"),
      sessionToken: randomBytes(32).toString("hex"),
      expiration: new Date(Date.now() + seconds * 1000),
    };
    this.issued.set(credentials.accessKeyId, { identity, credentials });
    return credentials;
  }

  async find(accessKeyId: string, region: string, view: () => Promise<View>): Promise<Session | undefined> {
    const issued = this.issued.get(accessKeyId);
    if (issued) return issued;
    if (accessKeyId === OPERATOR.accessKeyId) return this.operator(partitionOf(region).name, view);
    const user = (await view()).principals.find(({ accessKeys }) => accessKeyId in accessKeys);
    if (!user) return undefined;
    const credentials = { accessKeyId, secretAccessKey: user.accessKeys[accessKeyId] ?? "" };
    return { identity: { arn: user.arn, principalArn: user.arn, principalId: user.id }, credentials };
  }

  private readonly operators = new Map<string, Session>();

  /** One key serves every partition. It is looked up once, since nearly every call comes with it. */
  private async operator(partition: string, view: () => Promise<View>): Promise<Session | undefined> {
    if (!this.operators.has(partition)) {
      const arn = `arn:${partition}:iam::${ACCOUNT}:role/${OPERATOR.role}`;
      const role = (await view()).principals.find((principal) => principal.arn === arn);
      const credentials = { accessKeyId: OPERATOR.accessKeyId, secretAccessKey: OPERATOR.secret };
      if (role) this.operators.set(partition, { identity: sessionOf(role, "you"), credentials });
    }
    return this.operators.get(partition);
  }
}

export function hasExpired({ expiration }: Credentials): boolean {
  return expiration !== undefined && expiration.getTime() < Date.now();
}
