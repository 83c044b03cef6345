import * as iam from "aws-cdk-lib/aws-iam";
import { expect, it } from "vitest";
import { Nodes } from "../../src/cdk/index.ts";
import { scenario, synthesize } from "./scenario.ts";

it.each([
  ["/teams/", 1],
  ["/", 0],
])("under aws-auth, a managed group whose role has the path %s waits for %i row", (path, count) => {
  const { app, data, cluster } = scenario({ accessMode: "aws-auth" });
  const role = new iam.Role(data, "Role", { path, assumedBy: new iam.ServicePrincipal("ec2.amazonaws.com") });
  new Nodes(data, "Workers", { cluster, type: "managed", role });
  const { Resources } = synthesize(app).template("Data");
  const group: any = Object.values<any>(Resources).find(({ Type }) => Type === "AWS::EKS::Nodegroup");
  const rows = (group.DependsOn ?? []).filter((id) =>
    JSON.stringify(Resources[id].Properties).includes("system:nodes"),
  );
  expect(rows).toHaveLength(count);
});
