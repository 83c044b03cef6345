// Order among constructs that may be declared in any order, and in any stack.
import { Aspects, Stack, Stage } from "aws-cdk-lib";
import type { IConstruct } from "constructs";
import { deployedTogether, type Link, topStackOf } from "./link.ts";
import { canHost, type Tenant } from "./room.ts";

/** Runs when the whole app has been declared, while dependencies can still be added. */
export function whenDeclared(scope: IConstruct, action: () => void): void {
  Aspects.of(scope).add({
    visit: (visited) => {
      if (visited === scope) action();
    },
  });
}

/** Stacks wait only for those that were declared before them, so that no two wait for each other. */
export function canWaitFor(waiter: IConstruct, other: IConstruct): boolean {
  const stacks = (Stage.of(waiter) ?? waiter.node.root).node.findAll().filter(Stack.isStack);
  const [own, others] = [stacks.indexOf(topStackOf(waiter)), stacks.indexOf(topStackOf(other))];
  return others >= 0 && others <= own;
}

/** The places that a tenant waits for: those of its own stack or, with none there, those of earlier stacks. */
export function hostsFor(waiter: IConstruct, link: Link, tenant: Tenant, mayUsePools = true): IConstruct[] {
  const hosts = link.capacity
    .filter((capacity) => canHost(capacity, tenant) && (mayUsePools || !capacity.isPool))
    .map(({ group }) => group)
    .filter((group) => canWaitFor(waiter, group));
  const beside = hosts.filter((group) => deployedTogether(waiter, group));
  return beside.length > 0 ? beside : hosts;
}
