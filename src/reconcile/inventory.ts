import type { Kube, Live } from "../clients/kube/index.ts";
import { HawserError } from "../values/failure.ts";
import type { InstallClaim } from "./claims.ts";
import { type Claim, keyOf, MADE_BY_HAWSER, MANAGER } from "./claims.ts";

const NEWEST_VERSION = 2;
const NAMESPACE = "kube-system";
const OWNER_LABEL = "hawser/inventory";
const KEY = "inventory.json";

export interface OwnedClaim<C extends Claim = Claim> {
  readonly owner: string;
  readonly claim: C;
}

/** Every owner's claims, sorted by owner. */
export async function readClaims(kube: Kube): Promise<OwnedClaim[]> {
  const maps = await kube.list({ kind: "ConfigMap", namespace: NAMESPACE, labelSelector: OWNER_LABEL });
  return maps.flatMap((map) => {
    const owner = map.metadata.labels?.[OWNER_LABEL] ?? "";
    return claimsIn(map).map((claim) => ({ owner, claim }));
  });
}

/** What one owner has done to a cluster. It is kept there, so that any machine can undo it. */
export class Inventory {
  readonly owner: string;
  readonly others: readonly OwnedClaim[];
  readonly #kube: Kube;
  #claims: readonly Claim[];
  #writing: Promise<unknown> = Promise.resolve();

  private constructor(kube: Kube, owner: string, all: readonly OwnedClaim[]) {
    this.owner = owner;
    this.others = all.filter((entry) => entry.owner !== owner);
    this.#kube = kube;
    this.#claims = all.filter((entry) => entry.owner === owner).map(({ claim }) => claim);
  }

  static async read(kube: Kube, owner: string): Promise<Inventory> {
    return new Inventory(kube, owner, await readClaims(kube));
  }

  get claims(): readonly Claim[] {
    return this.#claims;
  }

  /** Other owners' claims on the same thing. */
  sharing<C extends Claim>(claim: C): OwnedClaim<C>[] {
    return this.others.filter((other): other is OwnedClaim<C> => keyOf(other.claim) === keyOf(claim));
  }

  /** An earlier claim on the same thing, by any owner. It knows how the thing was before Hawser. */
  earlier<C extends Claim>(claim: C): C | undefined {
    return this.#claims.find((own): own is C => keyOf(own) === keyOf(claim)) ?? this.sharing(claim)[0]?.claim;
  }

  get installs(): InstallClaim[] {
    return this.#claims.filter((claim) => claim.type === "install");
  }

  add(claims: readonly Claim[]): Promise<void> {
    return this.#edit((old) => [...new Map([...old, ...claims].map((claim) => [keyOf(claim), claim])).values()]);
  }

  remove(claims: readonly Claim[]): Promise<void> {
    const keys = new Set(claims.map(keyOf));
    return this.#edit((old) => old.filter((claim) => !keys.has(keyOf(claim))));
  }

  /** Installs run side by side, so each edit waits for the one before it. */
  #edit(change: (claims: readonly Claim[]) => readonly Claim[]): Promise<void> {
    const written = this.#writing.then(() => this.#save(change(this.#claims)));
    this.#writing = written.catch(() => {});
    return written;
  }

  async #save(claims: readonly Claim[]): Promise<void> {
    if (JSON.stringify(claims) === JSON.stringify(this.#claims)) return;
    const place = { namespace: NAMESPACE, name: `hawser-inventory-${this.owner}` };
    const map = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { ...place, labels: { ...MADE_BY_HAWSER, [OWNER_LABEL]: this.owner } },
      data: { [KEY]: textOf(claims) },
    };
    if (claims.length === 0) await this.#kube.delete({ kind: "ConfigMap", ...place });
    else await this.#kube.apply(map, { manager: MANAGER, force: true });
    this.#claims = claims;
  }
}

/** A record with no install stays open to a release that knows only format 1. One claim to a line keeps it small. */
function textOf(claims: readonly Claim[]): string {
  const version = claims.some(({ type }) => type === "install") ? 2 : 1;
  return `{"version": ${version}, "claims": [\n${claims.map((claim) => JSON.stringify(claim)).join(",\n")}\n]}`;
}

function claimsIn(map: Live<"ConfigMap">): Claim[] {
  const subject = `ConfigMap ${NAMESPACE}/${map.metadata.name}`;
  const stored = parse(map.data?.[KEY]);
  if ((stored?.version === 1 || stored?.version === NEWEST_VERSION) && Array.isArray(stored.claims))
    return stored.claims as Claim[];
  throw new HawserError(
    "operation",
    Number(stored?.version) > NEWEST_VERSION
      ? `${subject} was written by a newer Hawser (format ${stored?.version}). Upgrade Hawser.`
      : `${subject}, the record of what Hawser owns, is damaged. Restore it, or delete it: Hawser then forgets what it would have removed.`,
  );
}

function parse(text = ""): { version?: unknown; claims?: unknown } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
