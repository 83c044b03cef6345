import type { Queue } from "../../facts/index.ts";
import { recordsOf } from "../json.ts";
import type { Item, Model } from "./model.ts";
import { isFromOutside } from "./values.ts";

export function queuesIn(model: Model): Queue[] {
  return model.ofType("AWS::SQS::Queue").map((item) => ({
    ...model.thing(item, item.attribute("QueueName")),
    lacks: lackOf(model, item),
  }));
}

function lackOf(model: Model, queue: Item): Queue["lacks"] {
  const targets = model
    .ofType("AWS::Events::Rule")
    .flatMap(({ properties }) => recordsOf(properties.Targets).map(({ Arn }) => Arn));
  const policies = [
    model.attached("AWS::SQS::QueuePolicy", "Queues", queue.ref),
    model.attached("AWS::SQS::QueueInlinePolicy", "Queue", queue.ref),
  ];
  const doubt = policies.map(({ complete }) => complete).find((complete) => complete !== true);
  if (!targets.includes(queue.attribute("Arn"))) {
    // Only a whole app shows every rule.
    return model.deployment.isWholeApp && !isFromOutside(targets) ? (doubt ?? "rule") : undefined;
  }
  return policies.some(({ items }) => items.length > 0) ? null : (doubt ?? "policy");
}
