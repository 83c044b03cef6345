import { type Block, block, code, ref } from "../hcl/tree.ts";

export interface Adoption {
  readonly address: string;
  /** The key under `for_each`, if the resource has one. */
  readonly key?: string;
  readonly id: string;
}

/** What one run asks of the engine besides the design. */
export interface Transient {
  /** Things that exist in AWS and are to be managed from now on. */
  readonly adopt: readonly Adoption[];
  /** The addresses of things that are to leave the state and stay in AWS. */
  readonly forget: readonly string[];
}

export function transientBlocks({ adopt, forget }: Transient): Block[] {
  return [
    ...adopt.map(({ address, key, id }) =>
      block("import", { to: key === undefined ? ref(address) : code`${ref(address)}[${key}]`, id }),
    ),
    ...forget.map((address) => block("removed", { from: ref(address) }, block("lifecycle", { destroy: false }))),
  ];
}
