import { App, Stack } from "aws-cdk-lib";
import { Template } from "aws-cdk-lib/assertions";
import { PublicHostedZone } from "aws-cdk-lib/aws-route53";
import { expect, test } from "vitest";
import { Cluster, ServiceAccount } from "../../src/cdk/index.ts";

const stack = new Stack(new App(), "Shop");
const cluster = new Cluster(stack, "Cluster", { version: "1.36" });
const zone = new PublicHostedZone(stack, "Zone", { zoneName: "shop.example.com" });

const REFUSED: Array<[object, RegExp]> = [
  [{ preset: "external-dns" }, /must be told what it may touch/],
  [{ preset: "external-secrets" }, /must be told what it may touch/],
  [{ preset: "cert-manager", zones: [] }, /at least one/],
  [{ preset: "cert-manager", zones: ["Example.com"] }, /in lower case/],
  [{ preset: "cert-manager", zones: [zone.hostedZoneId] }, /Give the hosted zone itself/],
  [{ secrets: ["shop/*"] }, /no effect/],
];

test.each(REFUSED)("%j is refused", (props, message) => {
  const id = `Refused${stack.node.children.length}`;
  expect(() => new ServiceAccount(stack, id, { cluster, name: "a", ...props })).toThrow(message);
});

test("a hosted zone of the app is the only one that the role may touch", () => {
  new ServiceAccount(stack, "Dns", { cluster, name: "dns", preset: "external-dns", zones: [zone], roleOnly: true });
  const policies = JSON.stringify(Template.fromStack(stack).findResources("AWS::IAM::Policy"));
  expect(policies).toContain(`:hostedzone/",${JSON.stringify(stack.resolve(zone.hostedZoneId))}`);
  expect(policies).not.toContain("hostedzone/*");
});
