import * as z from "zod";
import { chartFields } from "./charts.ts";
import { dnsLabel, listOf, matching } from "./scalars.ts";
import { reach } from "./workloads.ts";

function controller<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodUnion<readonly [z.ZodBoolean, z.ZodObject<Shape & typeof chartFields, z.core.$strict>]> {
  return z.union([z.boolean(), z.strictObject({ ...shape, ...chartFields })]);
}

export const controllerFields = {
  loadBalancer: controller({}).optional().describe("The AWS Load Balancer Controller, for Ingresses and Services."),
  externalDns: controller({
    zones: reach("zones").optional().describe('Where it may make records: domains, ids of hosted zones, or `"*"`.'),
  })
    .optional()
    .describe("external-dns, which gives Ingresses and Services their records in Route 53."),
  certManager: controller({
    zones: reach("zones")
      .optional()
      .describe("Where it may answer DNS-01 challenges. Without it there is no role and no ClusterIssuer."),
    email: matching(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "an email address", "One looks like ops@example.com.")
      .optional()
      .describe("The contact of the ACME account."),
    server: matching(/^https:\/\/\S+$/, "an ACME directory", "Give its whole https:// address.")
      .optional()
      .describe("The ACME directory. Default: Let's Encrypt's."),
  })
    .optional()
    .describe("cert-manager, with the ClusterIssuer `letsencrypt`."),
  externalSecrets: controller({
    secrets: reach("secrets").optional().describe('What it may read in Secrets Manager, such as `shop/*`, or `"*"`.'),
    parameters: reach("parameters")
      .optional()
      .describe('What it may read in Parameter Store, such as `/shop/*`, or `"*"`.'),
    namespaces: listOf(dnsLabel, 1, 1000).optional().describe("Those that may use its stores. Default: all."),
  })
    .optional()
    .describe("external-secrets, with the ClusterSecretStores `aws-secrets-manager` and `aws-parameter-store`."),
  metricsServer: controller({}).optional().describe("metrics-server, for `kubectl top` and pod autoscalers."),
  imageMirror: matching(
    /^[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?(\/[a-z0-9]+([._-][a-z0-9]+)*)*$/,
    "a place in a registry",
    "Give a host and a path with no scheme, such as 123456789012.dkr.ecr.us-west-2.amazonaws.com/mirror.",
  )
    .optional()
    .describe("Where the controllers' images are pulled from. `hawser images` lists what to copy there."),
};
