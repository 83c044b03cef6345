import { isKnown, itemsOf, known, type Role } from "../../facts/index.ts";
import { listOf, type PolicyDocument } from "../../iam/policy.ts";
import type { Request } from "../../iam/request.ts";
import { parseArn } from "../../values/arn.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { type Binding, bindingsOf } from "../derive/bindings.ts";
import { admits, doubtOf, findRole, placeOf, type Ruling } from "../derive/rights.ts";
import { roleName } from "../derive/subjects.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, worstOf } from "../rule.ts";

const STS = "sts.amazonaws.com";
const POD_IDENTITY = "pods.eks.amazonaws.com";

export const irsaTrustMismatch: Rule = {
  id: "irsa-trust-mismatch",
  summary: "A role's trust policy refuses the ServiceAccount that is given the role",
  symptom: "Its pods get AccessDenied when they assume the role.",
  cause:
    "The trust policy names another issuer, namespace, name or audience than the token has, or uses * under StringEquals. With Pod Identity, it does not allow pods.eks.amazonaws.com both sts:AssumeRole and sts:TagSession.",
  fix: "Trust the cluster's OIDC provider, with ISSUER:sub equal to system:serviceaccount:NAMESPACE:NAME and ISSUER:aud equal to sts.amazonaws.com. Wildcards need StringLike.",
  delays: "anything",
  judges: ["addons", "serviceAccounts", "podIdentities"],
  hides: ["workload-identity-missing", "role-lacks-permission", "imds-hop-limit"],
  *check(context) {
    for (const binding of bindingsOf(context)) {
      const role = findRole(context, binding.role);
      if (role?.missing) continue;
      if (!role || !isKnown(role.trust))
        yield undecided(binding.subject, lacking(role?.trust, "the trust policy of a workload's role"));
      else if (binding.via === "irsa") yield judgeIrsa(context, binding, role, role.trust);
      else yield judgePodIdentity(binding, role, role.trust);
    }
  },
};

function judgeIrsa(context: CheckContext, binding: Binding, role: Role, trust: PolicyDocument): Verdict {
  const { cluster, oidcProviders } = context.facts;
  const issuer = known(cluster?.issuer);
  if (!issuer) return undecided(binding.subject, lacking(cluster?.issuer, "the cluster's OIDC issuer"));
  const { partition, account } = parseArn(role.id) ?? placeOf(context);
  const sub = `system:serviceaccount:${binding.namespace}:${binding.serviceAccount}`;
  const aud = binding.audience ?? STS;
  const provider = `arn:${partition}:iam::${account}:oidc-provider/${issuer}`;
  const ruling = admits("the trust policy", trust, {
    action: "sts:AssumeRoleWithWebIdentity",
    resource: role.id,
    caller: { federated: provider },
    context: { [`${issuer}:sub`]: sub, [`${issuer}:aud`]: aud },
  });
  const subject = { ...binding.subject, location: role.location ?? binding.subject.location };
  if (ruling.decision === "deny") {
    const why = mismatchOf(trust, "sub", sub) ?? mismatchOf(trust, "aud", aud) ?? issuerMismatch(trust, issuer, ruling);
    return error(
      subject,
      `It is given ${roleName(role.id)}, whose trust policy refuses it: ${why}.`,
      `Trust the cluster's OIDC provider for the subject ${sub} and the audience ${aud}.`,
    );
  }
  const registered = itemsOf(oidcProviders).find((each) => each.id === provider);
  if (isKnown(registered?.audiences) && !registered.audiences.includes(aud)) {
    const place = { ...subject, location: registered.location };
    return error(
      place,
      `The cluster's OIDC provider does not list the audience ${aud}.`,
      `Add ${aud} to the provider's client ids.`,
    );
  }
  return ruling.decision === "allow" ? passedIfRead(subject, oidcProviders) : undecided(subject, doubtOf(ruling));
}

function conditionsOf(trust: PolicyDocument): Array<{ operator: string; key: string; values: string[] }> {
  return trust.Statement.flatMap((statement) => Object.entries(statement.Condition ?? {})).flatMap(([operator, keys]) =>
    Object.entries(keys).map(([key, values]) => ({ operator, key, values: listOf(values).map(String) })),
  );
}

function mismatchOf(trust: PolicyDocument, claim: "sub" | "aud", actual: string): string | undefined {
  const conditions = conditionsOf(trust).filter(({ key }) => key.endsWith(`:${claim}`));
  const values = conditions.flatMap((condition) => condition.values);
  if (values.length === 0 || values.includes(actual)) return undefined;
  const wild = conditions.find((condition) => condition.values.some((value) => value.includes("*")));
  if (wild && !wild.operator.includes("Like"))
    return `${wild.operator} takes the * in ${inWords(wild.values)} literally`;
  return wild ? undefined : `it wants the ${claim === "sub" ? "subject" : "audience"} ${inWords(values)}`;
}

function issuerMismatch(trust: PolicyDocument, issuer: string, ruling: Ruling): string {
  const stranger = conditionsOf(trust).find(({ key }) => /:(sub|aud)$/.test(key) && !key.startsWith(`${issuer}:`));
  return stranger ? `its condition ${stranger.key} is not for the cluster's issuer, ${issuer}` : ruling.reason;
}

function judgePodIdentity({ subject }: Binding, role: Role, trust: PolicyDocument): Verdict {
  const place = { ...subject, location: role.location ?? subject.location };
  const verdicts = ["sts:AssumeRole", "sts:TagSession"].map((action) => {
    const request: Request = { action, resource: role.id, caller: { service: POD_IDENTITY }, otherKeys: "unknown" };
    const ruling = admits("the trust policy", trust, request);
    if (ruling.decision !== "deny")
      return ruling.decision === "allow" ? passed(place) : undecided(place, doubtOf(ruling));
    return error(
      place,
      `It is associated with ${roleName(role.id)}, which does not allow ${POD_IDENTITY} to call ${action}.`,
      `Trust the service ${POD_IDENTITY} for sts:AssumeRole and sts:TagSession.`,
    );
  });
  return worstOf(place, verdicts);
}
