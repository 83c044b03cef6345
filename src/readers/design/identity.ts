import { newRolesOf } from "../../design/design.ts";
import { INLINE_POLICY, type NewRole } from "../../design/roles.ts";
import { STS_AUDIENCE } from "../../eks/roles.ts";
import { all, type Facts, isKnown, type Policy, type Role, some, unknown } from "../../facts/index.ts";
import type { Location } from "../../values/finding.ts";
import { idOf } from "../surroundings.ts";
import { boundaryPath } from "./brought.ts";
import { NOT_READ, ownListing, type Reading } from "./reading.ts";
import { boundaryLocation } from "./unread.ts";

export function identityFacts(reading: Reading): Facts {
  const { design, later, locate } = reading;
  const stage = "planned";
  const associations = design.identities
    .filter(({ via }) => via === "pod-identity")
    .map(({ namespace, name, role, origin }) => ({
      id: idOf.podIdentity(namespace, name),
      location: locate(origin),
      namespace,
      serviceAccount: name,
      role: role.arn,
    }));
  const provider = { id: later("oidc_provider"), stage, issuer: later("issuer"), audiences: [STS_AUDIENCE] } as const;
  const secretsKey = { id: later("secrets_key"), stage, policy: null, enabled: true, grantees: all([]) } as const;
  return {
    roles: some(
      newRolesOf(design).map((role) => roleOf(reading, role)),
      NOT_READ.reason,
    ),
    podIdentities: ownListing(
      reading,
      associations.map((association) => ({ ...association, stage })),
    ),
    oidcProviders: ownListing(reading, design.oidcProvider === "create" ? [provider] : []),
    keys: some(design.controlPlane?.makesSecretsKey ? [secretsKey] : [], NOT_READ.reason),
  };
}

function roleOf(reading: Reading, role: NewRole): Role {
  const location = reading.locate(role.origin);
  const inline = role.inline ? [{ name: INLINE_POLICY, document: role.inline, location }] : [];
  return {
    id: role.arn,
    stage: "planned",
    location,
    trust: role.trust,
    policies: all([...role.policies.map((arn) => policyOf(reading, arn, location)), ...inline]),
    boundary: role.boundary
      ? policyOf(reading, role.boundary, boundaryLocation(reading.locate, boundaryPath(role)))
      : null,
  };
}

function policyOf({ surroundings }: Reading, arn: string, location: Location): Policy {
  const read = surroundings?.policies.get(arn);
  if (read === null) return { name: arn, location, document: unknown(`The policy ${arn} does not exist.`) };
  if (isKnown(read) && read) return { ...read, location };
  // The rules know the policies of AWS's that matter.
  return arn.includes(":iam::aws:") ? { name: arn, location } : { name: arn, location, document: read ?? NOT_READ };
}
