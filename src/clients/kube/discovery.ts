import type { APIGroup, APIResource, APIResourceList } from "kubernetes-types/meta/v1.d.ts";
import { groupOf } from "../../values/api-groups.ts";
import { apiPath, type Manifest } from "./kinds.ts";

type Typed = Pick<Manifest, "apiVersion" | "kind">;

export interface Served extends Typed {
  readonly plural: string;
  readonly namespaced: boolean;
}

/** Which kinds a cluster serves. Only a kind that was found is remembered, since another may arrive at any time. */
export class Discovery {
  readonly #get: <T>(path: string) => Promise<T | undefined>;
  readonly #known = new Map<string, readonly APIResource[]>();
  readonly #asking = new Map<string, Promise<readonly APIResource[]>>();

  constructor(get: <T>(path: string) => Promise<T | undefined>) {
    this.#get = get;
  }

  async served({ apiVersion, kind }: Typed): Promise<Served | undefined> {
    const isIt = (resource: APIResource): boolean => resource.kind === kind && !resource.name.includes("/");
    const found = this.#known.get(apiVersion)?.find(isIt) ?? (await this.#ask(apiVersion)).find(isIt);
    return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
  }

  async servedAs(apiVersion: string, plural: string): Promise<Served | undefined> {
    const kind = (await this.#ask(apiVersion)).find(({ name }) => name === plural && !name.includes("/"))?.kind;
    return kind === undefined ? undefined : this.served({ apiVersion, kind });
  }

  /** A stored object outlives the version that it was written in. */
  async servedInAnyVersion({ apiVersion, kind }: Typed): Promise<Served | undefined> {
    const asWritten = await this.served({ apiVersion, kind });
    if (asWritten || groupOf(apiVersion) === "") return asWritten;
    for (const { groupVersion } of (await this.#get<APIGroup>(`/apis/${groupOf(apiVersion)}`))?.versions ?? []) {
      const served = await this.served({ apiVersion: groupVersion, kind });
      if (served) return served;
    }
    return undefined;
  }

  #ask(apiVersion: string): Promise<readonly APIResource[]> {
    const asking =
      this.#asking.get(apiVersion) ??
      this.#get<APIResourceList>(apiPath(apiVersion))
        .then((list) => {
          this.#known.set(apiVersion, list?.resources ?? []);
          return list?.resources ?? [];
        })
        .finally(() => this.#asking.delete(apiVersion));
    this.#asking.set(apiVersion, asking);
    return asking;
  }
}
