import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { ObjectMeta } from "kubernetes-types/meta/v1.d.ts";
import type { KubeClient } from "./kube-client.ts";

interface Resource {
  readonly metadata?: ObjectMeta;
}

/** A live copy of one kind of object, which costs nothing while nothing changes. */
export class Watched<T extends Resource> {
  private items = new Map<string, T>();

  all(): T[] {
    return [...this.items.values()];
  }

  get(name: string, namespace = ""): T | undefined {
    return this.items.get(`${namespace}/${name}`);
  }

  async follow(kube: KubeClient, path: string, onChange: () => void, signal: AbortSignal): Promise<void> {
    const keyOf = ({ metadata }: T): string => `${metadata?.namespace ?? ""}/${metadata?.name}`;
    while (!signal.aborted) {
      try {
        const list = await kube.request<{ items: T[]; metadata: ObjectMeta }>("GET", path);
        this.items = new Map(list.items.map((item) => [keyOf(item), item]));
        onChange();
        const events = await kube.open("GET", `${path}?watch=1&resourceVersion=${list.metadata.resourceVersion}`);
        for await (const line of createInterface({ input: events })) {
          const { type, object } = JSON.parse(line);
          if (type === "ERROR") break;
          if (type === "DELETED") this.items.delete(keyOf(object));
          else this.items.set(keyOf(object), object);
          onChange();
        }
      } catch {
        // The server has gone, or cut the stream. Either the signal or a new list follows.
        await sleep(500);
      }
    }
  }
}
