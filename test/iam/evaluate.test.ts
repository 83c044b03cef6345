import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { evaluate, evaluateOnResource } from "../../src/iam/evaluate.ts";
import { HIDDEN_CONDITION, hidden } from "../../src/iam/hidden.ts";
import { parsePolicy, readPolicy } from "../../src/iam/parse.ts";
import { matches, withWildcards } from "../../src/iam/pattern.ts";
import { policyOf } from "../../src/iam/policy.ts";
import { requestTagContext } from "../../src/iam/request.ts";
import { accessDeniedMessage } from "../../src/iam/verdict.ts";

const policy = (...statements) => ({ name: "p", document: policyOf(statements) });
const allow = (Action, more = {}) => ({ Effect: "Allow", Action, Resource: "*", ...more });
const deny = (Action, more = {}) => ({ ...allow(Action, more), Effect: "Deny" });
const ROLE = "arn:aws:iam::111122223333:role/team/app";
const ROOT = "arn:aws:iam::111122223333:root";
const SESSION = "arn:aws:sts::111122223333:assumed-role/app/one";
const get = { action: "s3:GetObject", resource: "arn:aws:s3:::bucket/ana/a.txt", caller: { arn: ROLE } };
const decide = (request, ...statements) => evaluate(request, { policies: [policy(...statements)] }).decision;

describe("identity policies", () => {
  it.each([
    ["nothing", [], "deny"],
    ["an action in another case", [allow("S3:getobject")], "allow"],
    ["wildcards", [allow("s3:G?t*")], "allow"],
    ["a resource in another case", [allow("s3:*", { Resource: "arn:aws:s3:::Bucket/*" })], "deny"],
    ["a wildcard over slashes", [allow("s3:*", { Resource: "arn:aws:s3:::b*.txt" })], "allow"],
    ["a deny beside an allow", [allow("*"), deny("s3:Get*")], "deny"],
    ["NotAction of another service", [{ Effect: "Allow", NotAction: "iam:*", Resource: "*" }], "allow"],
    ["NotAction of this service", [{ Effect: "Allow", NotAction: "s3:*", Resource: "*" }], "deny"],
    ["a deny that spares it", [{ Effect: "Deny", NotAction: "s3:*", Resource: "*" }], "deny"],
    ["NotResource", [allow("*"), { Effect: "Deny", Action: "*", NotResource: "arn:aws:s3:::bucket/*" }], "allow"],
    ["NotResource of another", [allow("*"), { Effect: "Deny", Action: "*", NotResource: "arn:aws:s3:::x" }], "deny"],
    [
      "the caller's ARN",
      [allow("*", { Condition: { ArnLike: { "aws:PrincipalArn": "arn:*:iam::*:role/team/*" } } })],
      "allow",
    ],
  ])("%s", (_, statements, decision) => {
    expect(decide(get, ...statements)).toBe(decision);
  });

  it("fills variables only in a document of the current version", () => {
    const Statement = [allow("s3:*", { Resource: "arn:aws:s3:::bucket/${aws:username}/*" })];
    const request = { ...get, context: { "aws:username": "ana" } };
    expect(decide(request, ...Statement)).toBe("allow");
    expect(evaluate(request, { policies: [{ name: "old", document: { Statement } }] }).decision).toBe("deny");
  });

  it("names the deciding statement, or the one that came nearest", () => {
    const denied = evaluate(get, { policies: [policy(allow("*"), deny("s3:*", { Sid: "NoS3" }))] });
    expect(denied.reason).toBe('statement "NoS3" of p denies it');
    expect(accessDeniedMessage(get, denied)).toContain("with an explicit deny in an identity-based policy");
    expect(evaluate(get, { policies: [policy(allow("s3:*", { Condition: { Bool: { k: true } } }))] }).reason).toBe(
      "no identity-based policy allows it; statement 1 of p would, but its condition Bool on k does not match",
    );
  });

  it("gives only what both the policies and the boundary allow", () => {
    const capped = evaluate(get, { policies: [policy(allow("*"))], boundary: policy(allow("ec2:*")) });
    expect(accessDeniedMessage(get, capped)).toContain(
      "because no permissions boundary allows the s3:GetObject action",
    );
    expect(evaluate(get, { policies: [], boundary: policy(allow("*")) })).toMatchObject({ layer: "identity" });
    expect(evaluate(get, { policies: [policy(allow("*"))], boundary: policy(allow("s3:*")) }).decision).toBe("allow");
    expect(evaluate(get, { policies: [policy(allow("*"))], session: policy(allow("ec2:*")) }).layer).toBe("session");
  });
});

describe("key policies", () => {
  const decrypt = {
    action: "kms:Decrypt",
    resource: "arn:aws:kms:us-west-2:111122223333:key/k",
    caller: { arn: ROLE, session: SESSION },
  };
  const to = (AWS) => policy(allow("kms:*", { Principal: { AWS } }));
  const none = { policies: [] };
  const admin = { policies: [policy(allow("*"))] };
  const bounded = { policies: [], boundary: policy(allow("ec2:*")) };
  const allBut = (AWS) => policy(allow("*", { Principal: "*" }), deny("*", { NotPrincipal: { AWS } }));

  it.each([
    ["the root delegates", to(ROOT), admin, "allow", "resource"],
    ["the bare account delegates", to("111122223333"), admin, "allow", "resource"],
    ["the root alone grants nothing", to(ROOT), none, "deny", "identity"],
    ["an administrator is not let in unnamed", to("arn:aws:iam::111122223333:role/x"), admin, "deny", "resource"],
    ["the role by name", to(ROLE), none, "allow", "resource"],
    ["a boundary limits a grant to the role", to(ROLE), bounded, "deny", "boundary"],
    ["but not one to its session", to(SESSION), bounded, "allow", "resource"],
    ["the caller's own deny wins", to(ROLE), { policies: [policy(deny("kms:*"))] }, "deny", "identity"],
    ["NotPrincipal spares those named", allBut([ROLE, ROOT]), none, "allow", "resource"],
    ["NotPrincipal denies the rest", allBut([ROOT]), none, "deny", "resource"],
    ["NotPrincipal without the account", allBut([ROLE]), none, "unknown", "resource"],
    ["NotPrincipal never spares a bounded role", allBut([ROLE, ROOT]), bounded, "deny", "resource"],
    ["a hidden principal", to(hidden()), none, "unknown", "resource"],
  ])("%s", (_, key, permissions, decision, layer) => {
    expect(evaluateOnResource(decrypt, key, permissions)).toMatchObject({ decision, layer });
  });

  it("needs both sides across accounts", () => {
    const request = { ...decrypt, resource: "arn:aws:kms:us-west-2:444455556666:key/k" };
    expect(evaluateOnResource(request, to(ROLE), none).decision).toBe("deny");
    expect(evaluateOnResource(request, to(ROLE), admin).decision).toBe("allow");
  });
});

describe("trust policies", () => {
  const trust = (provider, key, subject) =>
    policy({
      Effect: "Allow",
      Principal: { Federated: provider },
      Action: "sts:AssumeRoleWithWebIdentity",
      Condition: { StringEquals: { [key]: subject } },
    });
  const assume = (provider, issuer) => ({
    action: "sts:AssumeRoleWithWebIdentity",
    resource: ROLE,
    caller: { federated: provider },
    context: { [`${issuer}:sub`]: "shop:checkout" },
  });
  const [provider, issuer] = [hidden("provider.arn"), hidden("cluster:issuer")];

  it.each([
    ["the right subject", assume("arn:p", "i"), trust("arn:p", "i:sub", "shop:checkout"), "allow"],
    ["another subject", assume("arn:p", "i"), trust("arn:p", "i:sub", "shop:cart"), "deny"],
    ["another provider", assume("arn:q", "i"), trust("arn:p", "i:sub", "shop:checkout"), "deny"],
    ["the same references", assume(provider, issuer), trust(provider, `${issuer}:sub`, "shop:checkout"), "allow"],
    ["a hidden key", assume(provider, issuer), trust(provider, hidden(), "shop:checkout"), "unknown"],
    ["a hidden key that no value fits", assume(provider, issuer), trust(hidden(), hidden(), "shop:cart"), "deny"],
  ])("%s", (_, request, document, decision) => {
    expect(evaluateOnResource(request, document).decision).toBe(decision);
  });

  it("tells services apart", () => {
    const document = policy({ Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" });
    const as = (service) =>
      evaluateOnResource({ action: "sts:AssumeRole", resource: ROLE, caller: { service } }, document);
    expect([as("ec2.amazonaws.com").decision, as("eks.amazonaws.com").decision]).toEqual(["allow", "deny"]);
  });
});

describe("what is not known", () => {
  const secret = { name: "secret", unreadable: "AccessDenied" };

  it("is in doubt over an unreadable policy, unless another decides against", () => {
    expect(evaluate(get, { policies: [secret] }).reason).toBe("secret could not be read: AccessDenied");
    expect(evaluate(get, { policies: [policy(allow("*")), secret] }).decision).toBe("unknown");
    expect(evaluate(get, { policies: [secret, policy(deny("*"))] }).decision).toBe("deny");
    expect(evaluate(get, { policies: [], boundary: secret }).decision).toBe("deny");
  });

  it("tells an unknown key from an absent one", () => {
    const guarded = [allow("*"), deny("*", { Condition: { StringNotEquals: { "aws:SourceVpc": "vpc-1" } } })];
    expect(decide(get, ...guarded)).toBe("deny");
    expect(decide({ ...get, otherKeys: "unknown" }, ...guarded)).toBe("unknown");
    expect(decide({ ...get, otherKeys: "unknown", context: { "aws:SourceVpc": null } }, ...guarded)).toBe("deny");
    const tagged = allow("*", { Condition: { Null: { "aws:RequestTag/owner": false } } });
    expect(decide({ ...get, otherKeys: "unknown", context: requestTagContext({ a: "b" }) }, tagged)).toBe("deny");
  });

  it("still rules out a statement by what is known of it", () => {
    expect(decide(get, allow("s3:*", { Resource: hidden() }))).toBe("unknown");
    expect(decide(get, allow("s3:*", { Condition: HIDDEN_CONDITION }))).toBe("unknown");
    expect(decide(get, allow("ec2:*", { Resource: hidden() }))).toBe("deny");
    expect(decide(get, allow("s3:*", { Resource: `arn:aws:sqs:${hidden()}` }))).toBe("deny");
  });

  it("never contradicts the answer that the hidden text would give", () => {
    const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 4 });
    const [text, glob] = [over("a", "b"), over("a", "b", "*", "?")];
    const property = fc.property(glob, text, glob, text, text, text, (p1, p2, p3, t1, t2, t3) => {
      const whole = new RegExp(`^${(p1 + p2 + p3).replaceAll("?", ".").replaceAll("*", ".*")}$`).test(t1 + t2 + t3);
      const truth = whole ? "yes" : "no";
      expect(matches(withWildcards(p1 + p2 + p3), t1 + t2 + t3)).toBe(truth);
      expect([truth, "maybe"]).toContain(matches(withWildcards(p1 + hidden() + p3), t1 + hidden() + t3));
      expect([truth, "maybe"]).toContain(matches(withWildcards(p1 + p2 + p3), t1 + hidden() + t3));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe("parsing", () => {
  const document = { Version: "2012-10-17", Statement: allow("s3:*", { Resource: "arn:aws:s3:::a%20b" }) };
  const json = JSON.stringify(document);

  it.each([[document], [json], [`\uFEFF${json}\r\n`], [encodeURIComponent(json)]])("reads %j", (source) => {
    expect(parsePolicy(source)).toEqual({ ...document, Statement: [document.Statement] });
  });

  it("restores the zeros of an account typed as a number", () => {
    const { Statement } = parsePolicy({ Statement: allow("*", { Principal: { AWS: 12345678901 } }) });
    expect(Statement[0].Principal).toEqual({ AWS: ["012345678901"] });
  });

  it.each([
    ["{", "the policy is not valid JSON"],
    [{}, "the policy has no Statement"],
    [{ Statement: [{ ...allow("*"), Effect: "allow" }] }, "statement 1 needs an Effect of Allow or Deny"],
    [{ Statement: [allow("*", { Resources: "*" })] }, "statement 1 has the unknown element Resources"],
    [{ Statement: [allow("*", { NotAction: "a" })] }, "statement 1 has both Action and NotAction"],
    [{ Statement: [allow([{}])] }, "Action in statement 1 must be a string or a list of them"],
  ])("refuses %j", (source, unreadable) => {
    expect(readPolicy("p", source)).toEqual({ name: "p", unreadable });
  });
});
