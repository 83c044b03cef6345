/** Where the gateway shows AWS's habits. Each of these does nothing in a sandbox that has none. */

import type { HttpAnswer } from "../account/moto.ts";
import { regionIn } from "../account/view.ts";
import type { SpanName } from "../habits/figures.ts";
import { beginPropagation, requireKnownProfile } from "../habits/propagation.ts";
import type { World } from "../model/world.ts";
import { type Call, onlyReads } from "./call.ts";
import { throttled } from "./errors.ts";

export function limitRate({ habits, buckets }: World, call: Call): void {
  if (habits.settings && !buckets.admits(call, Date.now())) throw throttled(call.service);
}

export function firstPageOf({ habits, pages }: World, call: Call, whole: HttpAnswer): HttpAnswer {
  return habits.settings ? pages.firstPage(call, whole, () => habits.draw(`${call.action} ${call.region}`)) : whole;
}

/** Serves a call, and has what it makes take its time. */
export async function withDelays(world: World, call: Call, serve: () => Promise<HttpAnswer>): Promise<HttpAnswer> {
  const { habits, moto } = world;
  if (!habits.settings || onlyReads(call)) return serve();
  if (call.action === "CreateAutoScalingGroup")
    requireKnownProfile(habits, regionIn(await moto.view(), call.region), call.input);
  const before = call.action === "PutRolePolicy" ? await moto.latest() : undefined;
  const answer = await serve();
  if (answer.status >= 300) return answer;
  beginPropagation(habits, call, before);
  moto.propagated();
  if (call.action === "CreateNatGateway") await keepPending(world, call, "natGateway", answer);
  if (call.action === "CreateVpcEndpoint" && call.input.VpcEndpointType === "Interface")
    await keepPending(world, call, "vpcEndpoint", answer);
  return answer;
}

async function keepPending(
  { habits, moto, log }: World,
  { region }: Call,
  span: SpanName,
  made: HttpAnswer,
): Promise<void> {
  const id = /<(?:natGateway|vpcEndpoint)Id>([^<]+)/.exec(String(made.body))?.[1];
  await moto.change("move_state", { region, id, former: "available", state: "pending" });
  const end = (): unknown =>
    moto.change("move_state", { region, id, former: "pending", state: "available" }).catch(log);
  setTimeout(end, habits.nextMs(span, region));
}
