import { type Fact, type Facts, type Id, type Image, mapFact, type Policy, type Reference } from "../facts/index.ts";

export type BroughtKind =
  | "cluster"
  | "VPC"
  | "subnet"
  | "security group"
  | "role"
  | "principal"
  | "user"
  | "instance profile"
  | "policy"
  | "key"
  | "AMI"
  | "key pair"
  | "instance type"
  | "file system";

/** Something that a design uses and does not make. */
export interface Brought {
  readonly kind: BroughtKind;
  readonly id: string;
}

/** What the account says of the things that a design brings. In each map, `null` means that there is no such thing. */
export interface Surroundings {
  readonly facts: Facts;
  readonly images: ReadonlyMap<Id, Fact<Image | null>>;
  /** By the instance profile's ARN. */
  readonly profiles: ReadonlyMap<Id, Fact<{ readonly role: Id | null } | null>>;
  readonly policies: ReadonlyMap<Id, Fact<Policy | null>>;
  /** By the instance type. */
  readonly podLimits: ReadonlyMap<string, Fact<number>>;
}

export function referenceTo({ kind, id }: Brought, exists: Fact<boolean>): Reference {
  return { id: `${kind} ${id}`, kind, name: id, exists };
}

/** From the answer to a look-up, in which `null` means that there is no such thing. */
export function foundAs(thing: Brought, answer: Fact<unknown>): Reference {
  const exists = mapFact(answer, (found) => found !== null);
  return referenceTo(thing, exists);
}

/** Ids that the design and live readers share, so that a design replaces what its own last apply made. */
export const idOf = {
  addon: (name: string): Id => `add-on ${name}`,
  accessEntry: (principal: string): Id => `access entry ${principal}`,
  podIdentity: (namespace: string, name: string): Id => `association ${namespace}/${name}`,
};
