import { describe, expect, test } from "vitest";
import { claimantOf, widestDesign } from "../../src/deploy/recovery/claimants.ts";
import { addressOf } from "../../src/deploy/recovery/found.ts";
import { identify } from "../../src/deploy/recovery/owner.ts";
import { judge } from "../../src/deploy/recovery/ownership.ts";
import { stateOf } from "../support/proposals.ts";

const [ONE, TWO] = ["spec-11111111", "spec-22222222"];
const POLICY = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const OWN = { nodes: { main: {} } };
const GUEST = { existing: true, nodes: { guest: {} }, identities: { "team/app": { policies: [POLICY] } } };

function designed(settings: object) {
  const spec: any = { name: "shop", region: "us-west-2", ...settings };
  const design = widestDesign(spec, {}, "entries");
  return { design, claimant: claimantOf(spec, design) };
}

const neighbour = (settings: object) => ({ ...designed(settings).claimant, file: "other.yaml" });

function thing(address: string, owner?: string, rest: object = {}): any {
  const [type, label] = address.split(".");
  return { type, label, id: `id-${label}`, owner, ...rest };
}

const cluster = thing("aws_eks_cluster.this", "cluster");
const group = (name: string, owner?: string, rest = {}) => thing(`aws_eks_node_group.${name}`, owner, rest);
const nat = (id: string) => thing("aws_nat_gateway.this", "cluster", { key: "a", id });
const provider = (owner?: string) => thing("aws_iam_openid_connect_provider.this", owner, { mayBeKept: true });
const WHOLE = { "aws_eks_cluster.this": { id: "id-this" }, "aws_eks_node_group.main": { id: "id-main" } };

function verdictOn({ spec = OWN, owner = "cluster", stored = {}, ...rest }: any) {
  const given = { begun: [], neighbours: [], isDestroying: false, ...rest };
  const { adopt, doubts, notes } = judge({ ...given, spec: designed(spec).claimant, owner, stored: stateOf(stored) });
  return { adopt: adopt.map((one) => one.id.replace("id-", "")), doubts, notes };
}

function outcome(adopt: string[], { doubt, note }: { doubt?: RegExp; note?: RegExp } = {}) {
  const matching = (pattern?: RegExp) => (pattern ? [expect.stringMatching(pattern)] : []);
  return { adopt: doubt ? expect.anything() : adopt, doubts: matching(doubt), notes: matching(note) };
}

describe("what a spec takes of all that Hawser made for its cluster", () => {
  const role = thing("aws_iam_role.identity_team_app", ONE);
  const attached = (key: string, parent = role) =>
    thing(`aws_iam_role_policy_attachment.${parent.label}`, undefined, { id: key, key, parent, isAnybodys: true });
  const oldRole = thing("aws_iam_role.identity_team_old", ONE);
  const guest = { spec: GUEST, owner: ONE };

  test.each<[string, object, object]>([
    ["with no state, what it declares", { found: [cluster, group("main", "cluster")] }, outcome(["this", "main"])],
    ["the same where the first release made it", { found: [cluster, group("main")] }, outcome(["this", "main"])],
    ["what it made and no longer declares", { found: [cluster, group("old", "cluster")] }, outcome(["this", "old"])],
    ["nothing of another spec's", { found: [cluster, group("guest", ONE)] }, outcome(["this"])],
    [
      "nothing that another spec made under its name",
      { found: [cluster, group("main", ONE)] },
      outcome([], { doubt: /Another spec or tool made aws_eks_node_group.main/ }),
    ],
    [
      "nor does a destroy, which goes on",
      { found: [cluster, group("main", ONE)], isDestroying: true },
      outcome(["this"], { note: /destroy leaves that/ }),
    ],
    [
      "nothing of its namesake in another region",
      { found: [thing("aws_iam_role.node_main", "us-east-1/cluster")] },
      outcome([], { doubt: /Another spec/ }),
    ],
    [
      "it stops at what the first release made and it does not declare",
      { found: [cluster, group("main"), group("old")] },
      outcome([], { doubt: /aws_eks_node_group.old .* nothing tells which spec/ }),
    ],
    [
      "unless a spec beside it declares that",
      { found: [cluster, group("main"), group("guest")], neighbours: [neighbour(GUEST)] },
      outcome(["this", "main"]),
    ],
    [
      "or its own things are marked",
      { found: [cluster, group("main", "cluster"), group("old")] },
      outcome(["this", "main"]),
    ],
    ["or its state is whole", { found: [cluster, group("main"), group("old")], stored: WHOLE }, outcome([])],
    [
      "once its things are marked, nothing unmarked",
      { found: [thing("aws_eks_addon.coredns", "cluster"), group("main")] },
      outcome([], { doubt: /Another spec or tool made aws_eks_node_group.main/ }),
    ],
    [
      "nothing that a spec beside it describes too",
      { found: [cluster], neighbours: [neighbour(OWN)] },
      outcome([], { doubt: /other.yaml asks for aws_eks_cluster.this/ }),
    ],
    [
      "with a stale state, a group's successor",
      { found: [cluster, group("main", "cluster", { id: "next" })], stored: WHOLE },
      outcome(["next"]),
    ],
    [
      "with a whole state, nothing that was taken out of it",
      { found: [cluster, group("main", "cluster"), group("old", "cluster")], stored: WHOLE },
      outcome([], { note: /aws_eks_node_group.old .* left as it is/ }),
    ],
    [
      "but in a destroy, all",
      { found: [cluster, group("old", "cluster")], stored: WHOLE, isDestroying: true },
      outcome(["old"]),
    ],
    [
      "neither of two for one address",
      { found: [nat("one"), nat("two")] },
      outcome([], { doubt: /more than one of .*one.*two/ }),
    ],
    [
      "but the one in the journal",
      { found: [nat("one"), nat("two")], begun: [{ address: addressOf(nat("")), id: "two" }] },
      outcome(["two"], { note: /\(one\), which nothing uses/ }),
    ],
    [
      "of a role's policies, those that it declares",
      { ...guest, found: [role, attached(POLICY), attached("other")] },
      outcome(["identity_team_app", POLICY], { note: /other/ }),
    ],
    [
      "and all of a role that goes",
      { ...guest, found: [oldRole, attached("other", oldRole)] },
      outcome(["identity_team_old", "other"]),
    ],
    ["no provider that it only uses", { ...guest, found: [role, provider("cluster")] }, outcome(["identity_team_app"])],
    [
      "an unmarked provider, as the only spec there",
      { ...guest, found: [group("guest"), provider()] },
      outcome(["guest", "this"]),
    ],
    [
      "but not in a cluster that Hawser made",
      { ...guest, found: [cluster, group("guest"), provider()] },
      outcome(["guest"], { note: /openid.* left alone/ }),
    ],
    [
      "no provider that it once let go of",
      {
        spec: { existing: true },
        owner: ONE,
        found: [provider(ONE)],
        stored: { "terraform_data.owner": { id: "1" } },
        isDestroying: true,
      },
      outcome([]),
    ],
  ])("%s", (_, evidence, expected) => expect(verdictOn(evidence)).toEqual(expected));
});

describe("which of a cluster's specs one with no state is", () => {
  const account = (owner: string, name = "app") => ({
    owner,
    claim: { type: "object", kind: "ServiceAccount", namespace: "team", name },
  });
  const doubt = (pattern: RegExp) => ({ doubt: expect.stringMatching(pattern) });

  test.each<[string, object, object]>([
    ["a new one, in an empty cluster", {}, {}],
    [
      "the owner of what it declares",
      { found: [group("guest", ONE), group("theirs", TWO)], claims: [account(ONE)] },
      { owner: ONE },
    ],
    [
      "none, if that owner has more in AWS",
      { found: [group("guest", ONE), group("old", ONE)] },
      doubt(/also made aws_eks_node_group.old/),
    ],
    [
      "or in the cluster",
      { found: [group("guest", ONE)], claims: [account(ONE, "old")] },
      doubt(/also made ServiceAccount team\/old/),
    ],
    [
      "none, if two made what it declares",
      { found: [group("guest", ONE), thing("aws_iam_role.identity_team_app", TWO)] },
      doubt(/more than one spec/),
    ],
    [
      "a new one that names the others' things",
      { found: [group("old", ONE), provider(ONE)] },
      { note: expect.stringContaining("aws_eks_node_group.old") },
    ],
    ["a new one, though it shares an object", { claims: [account(ONE)] }, {}],
    [
      "with nothing in AWS, the owner of its objects",
      { hasOwnResources: false, claims: [account(ONE), account(TWO, "other")] },
      { owner: ONE },
    ],
    [
      "after the first release, the owner of its objects",
      { found: [cluster, group("guest"), group("main")], claims: [account(ONE), account(TWO, "other")] },
      { owner: ONE },
    ],
    ["none, if those cannot be read", { found: [group("guest")], claims: undefined }, doubt(/cannot be read/)],
    [
      "none, if the group may be another spec's",
      { found: [cluster, group("guest"), group("main")] },
      doubt(/Nothing tells which spec made which/),
    ],
    ["unless the lock knows this spec", { found: [cluster, group("guest"), group("main")], isLocked: true }, {}],
  ])("%s", (_, traces, expected) => {
    const { claimant: spec, design } = designed(GUEST);
    const usual = { hasOwnResources: true, isLocked: false, found: [], claims: [], neighbours: [] };
    expect(identify({ ...usual, spec, wanted: design.kubernetes, ...traces })).toEqual(expected);
  });
});
