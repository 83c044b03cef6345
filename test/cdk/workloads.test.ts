import * as efs from "aws-cdk-lib/aws-efs";
import * as iam from "aws-cdk-lib/aws-iam";
import * as kms from "aws-cdk-lib/aws-kms";
import * as s3 from "aws-cdk-lib/aws-s3";
import { describe, expect, it } from "vitest";
import { Autoscaler, EbsStorage, EfsStorage, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { ADMIN, scenario, statesIn, synthesize } from "./scenario.ts";

function withNodes(declare: (made: ReturnType<typeof scenario>) => void, clusterProps = {}) {
  const made = scenario(clusterProps);
  new Nodes(made.data, "Workers", { cluster: made.cluster });
  declare(made);
  const result = synthesize(made.app);
  expect(result.findings()).toEqual([]);
  return result;
}

const roleOf = (facts, arn: string) => facts.roles.items.find(({ id }) => id === arn);
const statementsOf = (role) => role.policies.items.flatMap(({ document }) => document?.Statement ?? []);

describe("ServiceAccount", () => {
  it("is annotated with a role that trusts it and takes grants", () => {
    const facts = withNodes(({ data, cluster }) => {
      const account = new ServiceAccount(data, "Checkout", { cluster, namespace: "shop", name: "checkout" });
      new s3.Bucket(data, "Bucket").grantRead(account);
      (account.role as iam.Role).assumeRolePolicy?.addStatements(
        new iam.PolicyStatement({ actions: ["sts:AssumeRole"], principals: [new iam.ArnPrincipal(ADMIN)] }),
      );
    }).facts();
    const [account] = facts.serviceAccounts.items;
    const role = roleOf(facts, account.role);
    expect(account.id).toBe("ServiceAccount shop/checkout");
    expect(role.trust.Statement).toMatchObject([
      { Condition: { StringEquals: { [`${facts.cluster.issuer}:sub`]: "system:serviceaccount:shop:checkout" } } },
      { Action: "sts:AssumeRole" },
    ]);
    expect(statementsOf(role)[0].Action).toContain("s3:GetObject*");
  });

  it("with Pod Identity brings the agent and an association, and no annotation", () => {
    const facts = withNodes(
      ({ data, cluster }) => new ServiceAccount(data, "App", { cluster, name: "app", via: "pod-identity" }),
    ).facts();
    expect(facts.addons.items.map(({ name }) => name)).toContain("eks-pod-identity-agent");
    expect(facts.podIdentities.items).toMatchObject([{ namespace: "default", serviceAccount: "app" }]);
    expect(facts.serviceAccounts.items).toMatchObject([{ role: null }]);
  });

  it("needs no Lambda function for a role alone", () => {
    const { app, data, cluster } = scenario();
    new ServiceAccount(data, "App", { cluster, name: "app", roleOnly: true });
    expect(synthesize(app).resources("Data", "AWS::Lambda::Function")).toEqual([]);
  });
});

describe("storage", () => {
  it("on EFS has a mount target in each zone, open to the nodes, and is kept", () => {
    const result = withNodes(
      ({ data, cluster }) => new EfsStorage(data, "Files", { cluster, className: "efs", default: true, uid: 1000 }),
    );
    const facts = result.facts();
    const [fileSystem] = facts.fileSystems.items;
    expect(fileSystem.mountTargets.items).toHaveLength(3);
    expect(facts.storageClasses.items).toMatchObject([
      { isDefault: true, parameters: { fileSystemId: fileSystem.id, uid: "1000" } },
    ]);
    expect(statesIn(result, "Data")).toMatchObject([{ defaultStorageClass: "efs" }]);
    const [{ DeletionPolicy, Properties }] = result.resources("Data", "AWS::EFS::FileSystem");
    expect([DeletionPolicy, Properties.Encrypted, Properties.FileSystemPolicy]).toEqual(["Retain", true, undefined]);
  });

  it("shares one driver and one rule among classes, under ids that name neither", () => {
    const idsWith = (...names: string[]) => {
      const result = withNodes(({ data, cluster }) => {
        const fileSystem = new efs.FileSystem(data, "Own", { vpc: cluster.vpc });
        for (const className of names) new EfsStorage(data, className, { cluster, className, fileSystem });
      });
      return ["AWS::EKS::Addon", "AWS::EC2::SecurityGroupIngress"].flatMap((type) =>
        result.resources("Data", type).map(({ id }) => id),
      );
    };
    const both = idsWith("first", "second");
    expect(both).toHaveLength(["coredns", "the driver", "the rule"].length);
    expect(idsWith("second")).toEqual(both);
  });

  it("on EBS lets the driver use each class's key, from any stack", () => {
    const facts = withNodes(({ control, data, cluster }) => {
      new EbsStorage(data, "Fast", { cluster, className: "fast", key: new kms.Key(data, "Key") });
      new EbsStorage(control, "Slow", { cluster, className: "slow", key: new kms.Key(control, "Key") });
    }).facts();
    const driver = facts.addons.items.find(({ name }) => name === "aws-ebs-csi-driver");
    const resources = statementsOf(roleOf(facts, driver.role)).flatMap(({ Resource }) => Resource);
    expect(facts.keys.items).toHaveLength(2);
    expect(resources).toEqual(expect.arrayContaining(facts.keys.items.map(({ id }) => id)));
  });

  it("leaves an existing driver alone", () => {
    const { app, data, cluster } = scenario({ addons: { coredns: false } });
    new Nodes(data, "Workers", { cluster });
    new EbsStorage(data, "Block", { cluster, className: "gp3", driver: "existing" });
    expect(synthesize(app).resources("Data", "AWS::EKS::Addon")).toEqual([]);
  });
});

describe("Autoscaler", () => {
  it("runs the cluster's version, from a mirror, behind the proxy", () => {
    const declare = ({ data, cluster }) =>
      new Autoscaler(data, "Autoscaler", { cluster, namespace: "scaling", image: "mirror.example/autoscaler" });
    const facts = withNodes(declare, { version: "1.35", proxy: { url: "http://proxy.example:3128" } }).facts();
    expect(facts.workloads.items).toMatchObject([
      {
        namespace: "scaling",
        images: [expect.stringMatching(/^mirror\.example\/autoscaler:v1\.35\./)],
        envFrom: ["hawser-proxy"],
      },
    ]);
    expect(facts.proxyConfigMaps.items.map(({ namespace }) => namespace).sort()).toEqual(["kube-system", "scaling"]);
  });

  it("can leave the workload to Helm", () => {
    const result = withNodes(({ data, cluster }) => new Autoscaler(data, "Autoscaler", { cluster, install: false }));
    expect(statesIn(result, "Data")[0].objects.map(({ kind }) => kind)).toEqual(["ServiceAccount"]);
  });
});
