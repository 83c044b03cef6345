import { describe, expect, test } from "vitest";
import { evaluate } from "../../src/iam/evaluate.ts";
import { designOf } from "../support/examples.ts";

const ACCOUNT = "123456789012";

const designWith = (entry: object) =>
  designOf({ name: "shop", region: "us-west-2", account: ACCOUNT, identities: { "a/b": entry } });

function allows(entry: object, action: string, resource: string, context = {}): boolean {
  const { role } = designWith(entry).identities.find(({ name }) => name === "b")!;
  const policies = role.brought ? [] : [{ name: "inline", document: role.inline }];
  return evaluate({ action, resource, context }, { policies }).decision === "allow";
}

describe.each(["external-dns", "cert-manager"])("%s", (preset) => {
  test.each([
    [["shop.example.com"], "Z1", ["shop.example.com", "_acme-challenge.www.shop.example.com"], true],
    [["shop.example.com."], "Z1", ["www.shop.example.com"], true],
    [["shop.example.com"], "Z1", ["example.com"], false],
    [["shop.example.com"], "Z1", ["workshop.example.com"], false],
    [["shop.example.com"], "Z1", ["www.shop.example.com", "bank.example.com"], false],
    [["Z1"], "Z1", ["bank.example.com"], true],
    [["Z1"], "Z12", ["bank.example.com"], false],
    [["Z1", "shop.example.com"], "Z2", ["shop.example.com"], true],
    [["Z1", "shop.example.com"], "Z2", ["bank.example.com"], false],
    ["*", "Z2", ["bank.example.com"], true],
  ])("with the zones %j, a change in %s to %j is allowed: %s", (zones, id, names, expected) => {
    const context = {
      "route53:ChangeResourceRecordSetsNormalizedRecordNames": names,
      "route53:ChangeResourceRecordSetsRecordTypes": ["TXT"],
    };
    const zone = `arn:aws:route53:::hostedzone/${id}`;
    expect(allows({ preset, zones }, "route53:ChangeResourceRecordSets", zone, context)).toBe(expected);
  });

  test("ids also limit what it reads", () => {
    const reads = (id: string) =>
      allows({ preset, zones: ["Z1"] }, "route53:ListResourceRecordSets", `arn:aws:route53:::hostedzone/${id}`);
    expect([reads("Z1"), reads("Z2")]).toEqual([true, false]);
  });
});

test.each([
  [{ secrets: ["shop/*"] }, "secretsmanager:GetSecretValue", "secret:shop/db-AbC123", true],
  [{ secrets: ["shop/*"] }, "secretsmanager:GetSecretValue", "secret:bank/db-AbC123", false],
  [{ secrets: ["shop"] }, "secretsmanager:GetSecretValue", "secret:shop-AbC123", true],
  [{ secrets: ["shop"] }, "secretsmanager:GetSecretValue", "secret:shop-admin-AbC123", false],
  [{ secrets: "*" }, "secretsmanager:GetSecretValue", "secret:bank/db-AbC123", true],
  [{ secrets: "*" }, "ssm:GetParameter", "parameter/shop/db", false],
  [{ parameters: "*" }, "secretsmanager:GetSecretValue", "secret:shop/db-AbC123", false],
  [{ parameters: ["/shop/*"] }, "ssm:GetParameter", "parameter/shop/db", true],
  [{ parameters: ["/shop/*"] }, "ssm:GetParameter", "parameter/shopping", false],
  [{ parameters: ["/shop/*"] }, "ssm:GetParametersByPath", "parameter/shop", true],
  [{ parameters: ["/shop/*"] }, "ssm:GetParametersByPath", "parameter/", false],
  [{ parameters: ["/shop"] }, "ssm:GetParameter", "parameter/shop", true],
  [{ parameters: ["/shop"] }, "ssm:GetParametersByPath", "parameter/shop", false],
])("external-secrets with %j may call %s on %s: %s", (reach, action, resource, expected) => {
  const arn = `arn:aws:${action.split(":")[0]}:us-west-2:${ACCOUNT}:${resource}`;
  expect(allows({ preset: "external-secrets", ...reach }, action, arn)).toBe(expected);
});

test.each([
  [{ preset: "external-dns" }, /preset: The preset external-dns must be told .*`zones`/],
  [{ preset: "cert-manager" }, /preset: The preset cert-manager must be told .*`zones`/],
  [{ preset: "external-secrets" }, /preset: The preset external-secrets must be told .*`secrets`.*`parameters`/],
  [{ preset: "external-dns", zones: [] }, /zones: .*too short/],
  [{ preset: "external-dns", zones: null }, /zones/],
  [{ preset: "external-dns", zones: ["*.example.com"] }, /is not a zone/],
  [{ preset: "external-dns", zones: ["${aws:username}"] }, /is not a zone/],
  [{ preset: "external-secrets", secrets: [`arn:aws:secretsmanager:us-west-2:${ACCOUNT}:secret:a`] }, /not an ARN/],
  [{ preset: "external-secrets", secrets: "*", zones: "*" }, /zones: .*no effect/],
  [{ secrets: ["shop/*"] }, /secrets: .*no effect/],
  [{ role: `arn:aws:iam::${ACCOUNT}:role/own`, zones: "*" }, /never edits your role/],
])("%j is refused", (entry, message) => {
  expect(() => designWith(entry)).toThrow(message);
});
