import { describe, expect, it } from "vitest";
import { evaluate } from "../../src/iam/evaluate.ts";
import { hidden } from "../../src/iam/hidden.ts";
import { policyOf } from "../../src/iam/policy.ts";

function decide(operator, wanted, actual, more = {}) {
  const Condition = { [operator]: { "test:Key": wanted } };
  const document = policyOf([{ Effect: "Allow", Action: "*", Resource: "*", Condition }]);
  const context = actual === undefined ? more : { "TEST:key": actual, ...more };
  return evaluate({ action: "s3:GetObject", resource: "*", context }, { policies: [{ name: "p", document }] }).decision;
}

const TRAIL = "arn:aws:cloudtrail:*:111122223333:trail/*";
const SMUGGLED = "arn:aws:cloudtrail:us-east-2:444455556666:user/111122223333:trail/finance";

describe("condition operators", () => {
  it.each([
    ["StringEquals", "a", "a", "allow"],
    ["StringEquals", "a", "A", "deny"],
    ["StringEquals", "a*", "ab", "deny"],
    ["StringEquals", ["a", "b"], "b", "allow"],
    ["StringEquals", "a", undefined, "deny"],
    ["StringNotEquals", ["a", "b"], "b", "deny"],
    ["StringNotEquals", ["a", "b"], "c", "allow"],
    ["StringNotEquals", "a", undefined, "allow"],
    ["StringEqualsIgnoreCase", "a", "A", "allow"],
    ["StringNotEqualsIgnoreCase", "a", "A", "deny"],
    ["StringLike", "t?.*", "t2.micro", "allow"],
    ["StringLike", "t?.*", "t3a.micro", "deny"],
    ["StringLike", "a.c", "abc", "deny"],
    ["StringLike", "*", undefined, "deny"],
    ["StringNotLike", "t*", "m5", "allow"],
    ["StringLikeIfExists", "t*", undefined, "allow"],
    ["StringLikeIfExists", "t*", "m5", "deny"],
    ["NumericEquals", 10, "10.0", "allow"],
    ["NumericEquals", 0, "", "deny"],
    ["NumericNotEquals", 10, 9, "allow"],
    ["NumericLessThan", "10", 9, "allow"],
    ["NumericLessThan", "10", 10, "deny"],
    ["NumericLessThanEquals", "10", 10, "allow"],
    ["NumericGreaterThan", "10", "ten", "deny"],
    ["NumericGreaterThanEquals", "10", 11, "allow"],
    ["DateGreaterThan", "2020-01-01T00:00:01Z", "2020-06-01T00:00:00Z", "allow"],
    ["DateLessThan", "2020-01-01", "2020-06-01T00:00:00Z", "deny"],
    ["DateEquals", "2020-01-01T00:00:00", 1577836800, "allow"],
    ["DateNotEquals", "2020-01-01T01:00:00+01:00", "2020-01-01T00:00:00Z", "deny"],
    ["Bool", "true", true, "allow"],
    ["Bool", false, undefined, "deny"],
    ["BoolIfExists", false, undefined, "allow"],
    ["BinaryEquals", "QQ==", "QQ==", "allow"],
    ["IpAddress", "203.0.113.0/24", "203.0.113.9", "allow"],
    ["IpAddress", "203.0.113.7", "203.0.113.9", "deny"],
    ["IpAddress", ["203.0.113.0/24", "2001:DB8:1234:5678::/64"], "2001:db8:1234:5678::1", "allow"],
    ["NotIpAddress", "203.0.113.0/24", "198.51.100.1", "allow"],
    ["ArnLike", TRAIL, "arn:aws:cloudtrail:us-west-2:111122223333:trail/finance", "allow"],
    ["ArnEquals", TRAIL, "arn:aws:cloudtrail:us-west-2:111122223333:trail/finance", "allow"],
    ["ArnLike", TRAIL, "arn:aws:cloudtrail:us-east-2:444455556666:x:111122223333:trail/finance", "deny"],
    ["StringLike", TRAIL, "arn:aws:cloudtrail:us-east-2:444455556666:x:111122223333:trail/finance", "allow"],
    ["ArnNotLike", TRAIL, SMUGGLED, "allow"],
    ["Null", "true", undefined, "allow"],
    ["Null", true, "x", "deny"],
    ["Null", "false", "x", "allow"],
    ["Null", "false", null, "deny"],
    ["ForAllValues:StringEquals", ["a", "b"], ["a"], "allow"],
    ["ForAllValues:StringEquals", ["a", "b"], ["a", "c"], "deny"],
    ["ForAllValues:StringEquals", ["a", "b"], undefined, "allow"],
    ["ForAllValues:StringNotEquals", ["a", "b"], ["c", "a"], "deny"],
    ["ForAnyValue:StringEquals", ["a", "b"], ["c", "a"], "allow"],
    ["ForAnyValue:StringEquals", ["a", "b"], undefined, "deny"],
    ["ForAnyValue:StringNotEquals", ["a", "b"], ["c", "a"], "allow"],
    ["ForAnyValue:StringNotEquals", ["a", "b"], [], "deny"],
    ["ForAnyValue:StringLikeIfExists", "a*", undefined, "allow"],
    ["SomeFutureOperator", "a", "a", "unknown"],
    ["StringEquals", "a", hidden(), "unknown"],
    ["StringLike", "*", hidden(), "allow"],
    ["NumericLessThan", 1, hidden(), "unknown"],
    ["Null", "false", hidden(), "allow"],
  ])("%s %j against %j: %s", (operator, wanted, actual, decision) => {
    expect(decide(operator, wanted, actual)).toBe(decision);
  });
});

describe("policy variables", () => {
  it.each([
    ["StringEquals", "${aws:username}", "ana", { "aws:username": "ana" }, "allow"],
    ["StringEquals", "${aws:username}", "", {}, "deny"],
    ["StringNotEquals", "${aws:username}", "ana", {}, "allow"],
    ["StringEquals", "${aws:PrincipalTag/team, 'all'}", "all", {}, "allow"],
    ["StringEquals", "${aws:PrincipalTag/team, 'all'}", "all", { "aws:PrincipalTag/team": "red" }, "deny"],
    ["StringLike", "${aws:username}", "ana", { "aws:username": "*" }, "deny"],
    ["StringLike", "a${*}${?}${$}", "a*?$", {}, "allow"],
    ["StringLike", "a${*}", "ab", {}, "deny"],
  ])("%s %s against %j with %j: %s", (operator, wanted, actual, context, decision) => {
    expect(decide(operator, wanted, actual, context)).toBe(decision);
  });
});
