import { afterEach, describe, expect, test, vi } from "vitest";
import { KubeUnreachable } from "../../src/clients/kube/index.ts";
import { applyWatched } from "../../src/deploy/applying/watch.ts";
import { awaitAccess } from "../../src/deploy/gate.ts";
import { fakeAws } from "../doctor/fake-account.ts";
import { designOf } from "../support/examples.ts";

// Each wait moves the clock on, and takes no time.
vi.mock("node:timers/promises", async (original) => {
  const timers = await original<typeof import("node:timers/promises")>();
  const setTimeout = async (ms, _, options) => {
    vi.setSystemTime(Date.now() + ms);
    await timers.setImmediate(undefined, options);
  };
  return { ...timers, setTimeout };
});

const connected = vi.hoisted(() => ({ kube: undefined as unknown }));
vi.mock("../../src/clients/kube/kube.ts", () => ({ connectKube: () => connected.kube }));

afterEach(() => vi.useRealTimers());

const silence = (reason) => new KubeUnreachable("shop", { reason, message: "its host" } as any);

function clusterOf(minutesOld: number, endpointPublicAccess = true) {
  return {
    ...{ name: "shop", endpoint: "https://shop.example", certificateAuthority: { data: "Y2E=" } },
    createdAt: new Date(Date.now() - minutesOld * 60_000),
    resourcesVpcConfig: { endpointPublicAccess },
  };
}

function failingFor(seconds: number, error: Error) {
  const end = Date.now() + seconds * 1000;
  const answer = (value) => async () => (Date.now() < end ? Promise.reject(error) : value);
  const kube = { get: answer({}), request: answer({}), list: answer([]), until: () => kube };
  return kube;
}

test.for<[string, number, boolean, string, number, boolean]>([
  ["a new cluster's name may take minutes to resolve", 12, true, "other", 150, true],
  ["so may a private one's", 12, false, "other", 150, true],
  ["a new public endpoint may time out for minutes", 12, true, "timeout", 150, true],
  ["a new private one for a moment", 12, false, "timeout", 15, true],
  ["after which this machine is taken to be outside", 12, false, "timeout", 40, false],
  ["no wait is for ever", 12, true, "other", 300, false],
  ["a wrong certificate gets none", 12, true, "certificate", 5, false],
  ["nor does an old cluster", 600, true, "other", 5, false],
])("%s", async ([, minutesOld, isPublic, reason, seconds, passes]) => {
  const waiting = awaitAccess(failingFor(seconds, silence(reason)), undefined, clusterOf(minutesOld, isPublic));
  expect(await waiting.then(() => "in", String)).toMatch(passes ? /^in$/ : /Apply again from inside/);
});

test("an old cluster whose endpoint was just changed gets the time of a new one", async () => {
  const waiting = awaitAccess(failingFor(150, silence("other")), undefined, clusterOf(600), { justChanged: true });
  await expect(waiting).resolves.toBeUndefined();
});

describe("while the engine makes a cluster and its nodes", () => {
  async function eventsWith(kube) {
    connected.kube = kube;
    const events = [];
    const apply = async (onMessage) => {
      const tell = (type, resource_type, resource_name) => {
        const resource = { addr: `${resource_type}.${resource_name}`, resource_type, resource_name };
        onMessage({ type, hook: { resource, action: "create" } });
      };
      tell("apply_complete", "aws_eks_cluster", "this");
      tell("apply_start", "aws_eks_node_group", "default");
      for (const end = Date.now() + 600_000; Date.now() < end; ) await new Promise(setImmediate);
    };
    const { aws } = fakeAws({ describeCluster: () => ({ cluster: clusterOf(12) }) });
    const run = {
      aws,
      emit: (event) => events.push(event),
      journal: { record() {} },
      workspace: { engine: { apply } },
    };
    await applyWatched(run, designOf({}), [], { consider: async () => {} });
    return {
      notes: events.filter(({ type }) => type === "note").map(({ message }) => message),
      sawNodes: events.some(({ detail }) => detail === "0 Ready"),
    };
  }

  test.for<[string, number, Error, RegExp[]]>([
    ["a short silence is not told", 100, silence("other"), []],
    ["a long one is told once", 400, silence("other"), [/Apply again from inside/]],
    ["any other failure is told once", 400, new TypeError("x is undefined"), [/could not be read: x is undefined/]],
  ])("%s, and the watch goes on", async ([, seconds, error, notes]) => {
    expect(await eventsWith(failingFor(seconds, error))).toEqual({
      notes: notes.map((note) => expect.stringMatching(note)),
      sawNodes: true,
    });
  });
});
