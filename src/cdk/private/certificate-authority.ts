import { Names, Stack, Token } from "aws-cdk-lib";
import { StringParameter } from "aws-cdk-lib/aws-ssm";
import type { Construct } from "constructs";
import { deployedTogether } from "./link.ts";

const ID = "CertificateAuthority";

/**
 * An export holds at most 1,024 characters, and a cluster's certificate authority has about 1,500. So it reaches
 * other stacks through a parameter in Systems Manager. It is public data.
 */
export function publishCertificateAuthority(cluster: Construct, data: string): StringParameter {
  const published = cluster.node.tryFindChild(ID) as StringParameter | undefined;
  return published ?? new StringParameter(cluster, ID, { parameterName: parameterName(cluster), stringValue: data });
}

export function certificateAuthorityFor(cluster: Construct, data: string): (user: Construct) => string {
  return (user) => {
    if (!Token.isUnresolved(data) || deployedTogether(cluster, user)) return data;
    Stack.of(user).node.addDependency(publishCertificateAuthority(cluster, data));
    // A template parameter, since CloudFormation resolves no dynamic reference inside user data.
    return StringParameter.valueForStringParameter(user, parameterName(cluster));
  };
}

function parameterName(cluster: Construct): string {
  return `/hawser/${Names.uniqueResourceName(cluster, { separator: "-", allowedSpecialCharacters: "-" })}/certificate-authority`;
}
