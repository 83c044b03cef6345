import type { Fact, Id, Thing } from "./fact.ts";

/** Something in the account that the input names but does not make. Its `id` is its kind and its name. */
export interface Reference extends Thing {
  /** As a sentence would call it, such as `key pair`. */
  readonly kind: string;
  readonly name: string;
  readonly exists: Fact<boolean>;
  /** The VPC that it lies in, if it is a subnet or a security group. */
  readonly vpc?: Id;
  /** The zones that offer it, if it is an instance type. */
  readonly zones?: readonly string[];
}
