import type { Design } from "../../design/design.ts";
import * as at from "../addresses.ts";
import { Block, block, commented } from "../hcl/tree.ts";

/** The addresses of the data that the root makes, and of the key without which that data could not be read. */
export function dataAddresses({ storage, controlPlane }: Design): string[] {
  const made = storage.fileSystems.filter(({ create }) => create).map(at.fileSystemAddress);
  // A key is named by its ARN, and a brought file system's not at all, so either may be the cluster's.
  const mayUseKey = storage.fileSystems.some(({ create }) => !create || create.key !== undefined);
  return [...made, ...(mayUseKey && controlPlane?.makesSecretsKey ? [at.SECRETS_KEY] : [])];
}

/** The engine refuses any plan that would delete or replace a guarded resource. */
export function guarded({ type, labels, body, comment }: Block): Block {
  const guard = commented(
    "Data would be lost with this. To delete it all the same, remove this block.",
    block("lifecycle", { prevent_destroy: true }),
  );
  return new Block(type, labels, { ...body, blocks: [...(body.blocks ?? []), guard] }, comment);
}
