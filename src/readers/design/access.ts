import type { Entry, NodeEntry } from "../../design/access.ts";
import { AUTO_NODE_POLICY } from "../../eks/access.ts";
import { type AccessEntry, type AwsAuthKey, type AwsAuthSource, all, type Facts, itemsOf } from "../../facts/index.ts";
import { withoutRolePath } from "../../values/arn.ts";
import type { AuthRow, AwsAuthRows } from "../../values/wanted-state.ts";
import { idOf } from "../surroundings.ts";
import { ownListing, type Reading } from "./reading.ts";

export const AWS_AUTH_WRITER = "aws-auth rows";

export function accessFacts(reading: Reading): Facts {
  const { entries, nodeEntries, awsAuth } = reading.design.access;
  return {
    accessEntries: ownListing(reading, [
      ...entries.map((entry) => entryOf(reading, entry)),
      ...nodeEntries.map((group) => nodeEntryOf(reading, group)),
    ]),
    awsAuth: ownListing(reading, awsAuth ? [writerOf(reading, awsAuth)] : []),
  };
}

function entryOf({ locate }: Reading, { arn, groups, policies }: Entry): AccessEntry {
  return {
    id: idOf.accessEntry(arn),
    stage: "planned",
    location: locate(["access"]),
    principal: arn,
    type: "STANDARD",
    groups,
    policies: all(policies.map(({ name, namespaces }) => ({ name, scope: namespaces ? "namespace" : "cluster" }))),
  };
}

function nodeEntryOf({ locate, live }: Reading, { origin, role, type }: NodeEntry): AccessEntry {
  // One that is there is adopted, so it collides with nothing.
  const exists = itemsOf(live.accessEntries).some((one) => one.principal === role.arn && one.type === type);
  return {
    id: idOf.accessEntry(role.arn),
    stage: exists ? "live" : "planned",
    location: locate(origin),
    principal: role.arn,
    type,
    groups: [],
    policies: all(type === "EC2" ? [{ name: AUTO_NODE_POLICY, scope: "cluster" }] : []),
  };
}

function writerOf({ locate }: Reading, { roles, users }: AwsAuthRows): AwsAuthSource {
  const location = locate(["access"]);
  const keyOf = (rows: readonly AuthRow[]): AwsAuthKey => ({
    location,
    rows: rows.map((row) => ({ ...row, arn: withoutRolePath(row.arn), location })),
  });
  return {
    id: AWS_AUTH_WRITER,
    stage: "planned",
    location,
    writes: "merge",
    waitsFor: all([]),
    mapRoles: keyOf(roles),
    mapUsers: keyOf(users),
  };
}
