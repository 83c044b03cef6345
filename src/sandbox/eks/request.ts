import type { Identity } from "../account/sessions.ts";
import type { SpanName } from "../habits/figures.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";

/** What the handler of an EKS call gets. */
export interface EksRequest<Input = object> {
  readonly world: World;
  readonly region: string;
  readonly caller: Identity;
  readonly input: Input;
  /** The cluster that the path names. Reading it throws if there is none. */
  readonly cluster: Cluster;
}

const PAGE_SIZE = 100;

/** One page of a list, under the name that the call gives it. */
export function page(name: string, items: readonly unknown[], input: object): object {
  const { nextToken = 0, maxResults = PAGE_SIZE } = input as { nextToken?: string; maxResults?: string };
  const [start, end] = [Number(nextToken), Number(nextToken) + Number(maxResults)];
  return { [name]: items.slice(start, end), nextToken: end < items.length ? String(end) : undefined };
}

/** Long enough for a second call to meet the state in between. */
const WORKING_MS = 500;

/** Ends what a call began, a moment after its answer or when its time has passed. */
export function finishLater(world: World, finish: () => unknown, ms = 0): void {
  setTimeout(() => world.inTurn(async () => finish()).then(world.wake, world.log), Math.max(ms, WORKING_MS));
}

/** Ends what a call began: at once, unless the sandbox has AWS's habits. */
export async function finishInTime(
  { world, region }: Pick<EksRequest, "world" | "region">,
  span: SpanName,
  finish: () => unknown,
): Promise<void> {
  if (world.habits.settings) finishLater(world, finish, world.habits.nextMs(span, region));
  else await finish();
}
