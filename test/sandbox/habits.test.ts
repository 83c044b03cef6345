import { XMLParser } from "fast-xml-parser";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { errorAnswer, throttled } from "../../src/sandbox/gateway/errors.ts";
import { Buckets } from "../../src/sandbox/habits/buckets.ts";
import { Habits } from "../../src/sandbox/habits/habits.ts";
import { Pages } from "../../src/sandbox/habits/pages.ts";
import { beginPropagation, propagated, requireKnownProfile } from "../../src/sandbox/habits/propagation.ts";
import { folderWith, hawser } from "../support/cli.ts";

const region = "us-west-2";
const habitsOf = (seed = 1, scale = 30) => new Habits({ seed, scale });
const times = <T>(count: number, one: (index: number) => T) => Array.from({ length: count }, (_, index) => one(index));

describe("time", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  test.each([
    ["createCluster", 1, 475_000, 571_000],
    ["createCluster", 100, 4750, 5710],
    ["iam", 100, 2000, 6000],
  ] as const)("%s at scale %d takes from %d to %d ms", (span, scale, least, most) => {
    const habits = habitsOf(1, scale);
    const drawn = times(200, () => habits.nextMs(span, region));
    expect(Math.min(...drawn)).toBeGreaterThanOrEqual(least);
    expect(Math.max(...drawn)).toBeLessThanOrEqual(most);
    expect(Math.max(...drawn) - Math.min(...drawn)).toBeGreaterThan((most - least) * 0.9);
  });

  test("a seed gives the same times, whatever happens in other regions", () => {
    const [quiet, busy] = [habitsOf(), habitsOf()];
    busy.nextMs("boot", "eu-west-1");
    expect(busy.nextMs("boot", region)).toBe(quiet.nextMs("boot", region));
    expect(habitsOf(2).nextMs("boot", region)).not.toBe(habitsOf(1).nextMs("boot", region));
  });

  test("without settings, nothing takes time or runs short", () => {
    const none = new Habits(undefined);
    none.begin("boot", region, "i-1");
    expect([none.nextMs("boot", region), none.isUnderWay("boot", "i-1")]).toEqual([0, false]);
    expect(times(50, (index) => none.shortageOf(region, "us-west-2a", `m${index}.large`)).filter(Boolean)).toEqual([]);
  });

  test("some types are short in a zone, and come back for good", () => {
    const habits = habitsOf();
    const short = () =>
      times(100, (index) => habits.shortageOf(region, "us-west-2a", `m${index}.large`)).filter(Boolean);
    const first = short();
    expect(first.length).toBeGreaterThan(10);
    expect(first.length).toBeLessThan(35);
    expect(short()).toEqual(first);
    vi.runAllTimers();
    expect(short()).toEqual([]);
  });

  const IAM = "arn:aws:iam::123456789012";
  const network = {
    mountTargets: [{ fileSystemId: "fs-1", subnetId: "subnet-1" }],
    templates: { "lt-1": { name: "web", defaultVersion: 1, versions: [{ number: 1, profile: "nodes" }] } },
  };
  const VIEW = {
    principals: [{ arn: `${IAM}:role/corp/app`, policies: [{ name: "Managed" }, { name: "inline" }] }],
    instanceProfiles: [`${IAM}:instance-profile/corp/nodes`],
    audiences: { [`${IAM}:oidc-provider/oidc.example.com/id/AB`]: ["sts"] },
    regions: { [region]: network },
  } as never;
  const made = (name: string, input: object, before?: never) => {
    const [habits, [service, action]] = [habitsOf(), name.split(":")];
    beginPropagation(habits, { service, action, region, input } as never, before);
    return habits;
  };

  test.each([
    ["iam:CreateRole", { RoleName: "app" }, "role/corp/app"],
    ["iam:AttachRolePolicy", { RoleName: "app", PolicyArn: `${IAM}:policy/corp/Managed` }, "Managed"],
    ["iam:PutRolePolicy", { RoleName: "app", PolicyName: "inline" }, "inline"],
    ["iam:CreateInstanceProfile", { InstanceProfileName: "nodes" }, "instance-profile/corp/nodes"],
    ["iam:CreateOpenIDConnectProvider", { Url: "https://oidc.example.com/id/AB" }, "oidc-provider"],
    ["elasticfilesystem:CreateMountTarget", { FileSystemId: "fs-1", SubnetId: "subnet-1" }, "fs-1"],
  ])("what %s makes works only after a while", (name, input, sign) => {
    const habits = made(name, input);
    expect(JSON.stringify(propagated(habits, VIEW))).not.toContain(sign);
    vi.runAllTimers();
    expect(JSON.stringify(propagated(habits, VIEW))).toContain(sign);
  });

  test("a policy that is written anew keeps working", () => {
    const habits = made("iam:PutRolePolicy", { RoleName: "app", PolicyName: "inline" }, VIEW);
    expect(propagated(habits, VIEW)).toEqual(VIEW);
  });

  test("Auto Scaling refuses a new instance profile in the words that the provider retries", () => {
    const habits = made("iam:CreateInstanceProfile", { InstanceProfileName: "nodes" });
    const create = () => requireKnownProfile(habits, network as never, { "LaunchTemplate.LaunchTemplateId": "lt-1" });
    expect(create).toThrow("Invalid IAM Instance Profile");
    vi.runAllTimers();
    expect(create).not.toThrow();
  });
});

describe("rates", () => {
  const admitted = (buckets: Buckets, name: string, now: number, where = region) => {
    const [service = "", action = ""] = name.split(":");
    return times(500, () => buckets.admits({ service, action, region: where }, now)).filter(Boolean).length;
  };

  test.each([
    ["ec2:DescribeSubnets", 100, 80],
    ["ec2:CreateSubnet", 50, 20],
    ["ec2:CreateVpcEndpoint", 4, 1],
    ["route53:ListHostedZones", 5, 5],
    ["sts:GetCallerIdentity", 500, 500],
  ])("%s admits %d at once, and %d four seconds later", (name, burst, later) => {
    const buckets = new Buckets();
    expect([admitted(buckets, name, 0), admitted(buckets, name, 4000)]).toEqual([burst, later]);
    expect(buckets.refused.get(name) ?? 0).toBe(1000 - burst - later);
  });

  test.each([
    ["ec2:DescribeVpcs", "ec2:DescribeSubnets", region, 100],
    ["ec2:DescribeVpcs", "ec2:DescribeVpcs", "eu-west-1", 100],
    ["iam:GetRole", "iam:GetRole", "eu-west-1", 0],
    ["elasticloadbalancing:DescribeTags", "elasticloadbalancing:DescribeLoadBalancers", region, 0],
  ])("after %s has run dry, %s in %s has %d left", (first, second, where, left) => {
    const buckets = new Buckets();
    admitted(buckets, first, 0);
    expect(admitted(buckets, second, 0, where)).toBe(left);
  });

  test.each([
    ["ec2", 503, "<Errors><Error><Code>RequestLimitExceeded</Code>"],
    ["iam", 400, "<Type>Sender</Type><Code>Throttling</Code>"],
    ["eks", 429, '"__type":"TooManyRequestsException"'],
    ["elasticfilesystem", 400, '"__type":"ThrottlingException"'],
  ])("%s refuses with %d, in its own protocol", (service, status, text) => {
    expect(errorAnswer(service, throttled(service))).toMatchObject({ status, body: expect.stringContaining(text) });
  });
});

describe("pages", () => {
  const xml = new XMLParser({ isArray: (name) => ["item", "member"].includes(name), parseTagValue: false });
  const answer = (body: string) => ({ status: 200, headers: { "content-length": body.length }, body });
  const SUBNETS =
    "<R><subnetSet><item><id>a</id><tagSet><item><k/></item></tagSet></item><item><id>b</id></item></subnetSet></R>";
  const ROLES = "<R><IsTruncated>false</IsTruncated><Roles><member>a</member>\n<member>b</member></Roles></R>";

  test.each([
    [
      "ec2",
      "DescribeSubnets",
      SUBNETS,
      "NextToken",
      (page) => [page.subnetSet.item.map(({ id }) => id), page.nextToken],
    ],
    ["iam", "ListRoles", ROLES, "Marker", (page) => [page.Roles.member, page.IsTruncated === "true" && page.Marker]],
    ["eks", "ListAddons", '{"addons":["a","b"]}', "nextToken", (page) => [page.addons, page.nextToken]],
  ])("%s's %s comes in two", (service, action, body, asks, itemsAndToken) => {
    const pages = new Pages();
    const read = (page) => itemsAndToken(service === "eks" ? JSON.parse(page.body) : xml.parse(page.body).R);
    const first = pages.firstPage({ service, action, input: {} }, answer(body), () => 0.99);
    const [items, token] = read(first);
    const [rest, further] = read(pages.restFor({ service, action, input: { [asks]: token } }));
    expect([items, rest, Boolean(further), first.headers]).toEqual([["a"], ["b"], false, {}]);
  });

  test.each([
    ["things that are named", { "SubnetId.1": "a", "SubnetId.2": "b" }, SUBNETS],
    ["one item", {}, "<R><subnetSet><item><tagSet><item/><item/></tagSet></item></subnetSet></R>"],
    ["no items", {}, "<R><subnetSet/></R>"],
  ])("a list of %s comes whole", (_, input, body) => {
    const call = { service: "ec2", action: "DescribeSubnets", input };
    expect(new Pages().firstPage(call, answer(body), () => 0)).toEqual(answer(body));
  });
});

test.each([
  ["--seed", "x"],
  ["--scale", "0"],
  ["--scale", "Infinity"],
])("sandbox up refuses %s %s", async (flag, value) => {
  const { exitCode, stderr } = await hawser(["sandbox", "up", flag, value], { cwd: folderWith() });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`${flag} must be`)]);
});
