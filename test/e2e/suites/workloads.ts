import { expect, test } from "vitest";
import { parse } from "yaml";
import { thingsIn } from "../../support/account.ts";
import { createBareCluster, createNodeRole } from "../../support/bare-cluster.ts";
import { exampleText } from "../../support/examples.ts";
import { claim, pod, podWithClaim } from "../../support/objects.ts";
import { eventually, type KubeTools, readyNodes } from "../../support/sandbox.ts";
import { box, emptyAfterwards } from "./box.ts";
import { karpenterSucceedsAutoscaler } from "./compute.ts";

box.write("efs.yaml", exampleText("efs").replace("us-west-2", "eu-west-2"));
const autoscaled = parse(exampleText("autoscaler"));
const AUTOSCALED = {
  ...autoscaled,
  addons: { adot: true, "cert-manager": true, "amazon-cloudwatch-observability": true },
  identities: {
    ...autoscaled.identities,
    "cert-manager/cert-manager": { preset: "cert-manager", zones: ["example.com"] },
  },
};
box.write("autoscaler.yaml", AUTOSCALED);
box.write("attach.yaml", exampleText("attach"));

function expectRunning(kube: KubeTools, name: string) {
  return eventually(async () => expect((await kube.get("pod", name)).status.phase).toBe("Running"));
}

export function storageClasses() {
  let kube: KubeTools;

  test.sequential("claims of both classes bind, and their pods run", async () => {
    await box.apply("efs.yaml");
    kube = await box.kubeOf("efs.yaml");
    await kube.create(claim("files"), podWithClaim("files"), claim("disk", "gp3"), podWithClaim("disk"));
    await Promise.all(["files", "disk"].map((name) => expectRunning(kube, name)));
    expect((await kube.get("pvc", "files")).status.phase).toBe("Bound");
    const { efs, ec2 } = box.aws("eu-west-2");
    expect((await efs.describeAccessPoints({})).AccessPoints).toMatchObject([{ PosixUser: { Uid: 1000, Gid: 100 } }]);
    const Filters = [{ Name: "tag:ebs.csi.aws.com/cluster", Values: ["true"] }];
    expect((await ec2.describeVolumes({ Filters })).Volumes).toMatchObject([{ Encrypted: true, VolumeType: "gp3" }]);
  });

  test.sequential("the EFS driver's node pods can assume the role that they are given", async () => {
    const { metadata } = await kube.get("serviceaccount", "efs-csi-node-sa", "-n", "kube-system");
    const token = ["create", "token", "efs-csi-node-sa", "-n", "kube-system", "--audience", "sts.amazonaws.com"];
    const { AssumedRoleUser } = await box.aws("eu-west-2").sts.assumeRoleWithWebIdentity({
      RoleArn: metadata.annotations["eks.amazonaws.com/role-arn"],
      RoleSessionName: "test",
      WebIdentityToken: await kube.kubectl(...token),
    });
    expect(AssumedRoleUser?.Arn).toContain("efs-csi-controller-sa");
  });

  test.sequential("without TagResource, a new claim stays Pending", async () => {
    const { iam } = box.aws();
    const policy = { RoleName: "notebooks-eu-west-2-kube-system.efs-csi-controller-sa", PolicyName: "hawser" };
    const document = JSON.parse(decodeURIComponent((await iam.getRolePolicy(policy)).PolicyDocument!));
    const Statement = document.Statement.filter(({ Action }) => Action !== "elasticfilesystem:TagResource");
    await iam.putRolePolicy({ ...policy, PolicyDocument: JSON.stringify({ ...document, Statement }) });
    await kube.create(claim("denied"));
    await eventually(async () =>
      expect(await kube.kubectl("describe", "pvc", "denied")).toMatch(/AccessDenied.*TagResource/),
    );
    expect((await kube.get("pvc", "denied")).status.phase).toBe("Pending");
  });

  test.sequential("an apply mends that, changes one class, and keeps the data of one that goes", async () => {
    const spec = parse(exampleText("efs"));
    const storage = {
      renamed: { type: "efs", directoryPerms: "750" },
      gp3: { type: "ebs", default: true, reclaimPolicy: "Retain" },
    };
    box.write("efs.yaml", { ...spec, region: "eu-west-2", storage });
    expect(await box.apply("efs.yaml", "--allow-replace", "storage.efs-sc")).toMatch(/fs-\w+ is kept with its data/);
    const { items } = await kube.get("storageclasses");
    const defaults = items.filter(
      ({ metadata }) => metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true",
    );
    expect(defaults).toMatchObject([{ metadata: { name: "gp3" }, reclaimPolicy: "Retain" }]);
    await kube.create(claim("later", "renamed"), podWithClaim("later"));
    await expectRunning(kube, "later");
  });

  test.sequential("destroy keeps the file systems and the volume, and says so", async () => {
    const output = await box.succeed("destroy", "efs.yaml", "--yes");
    expect(output).toMatch(/fs-\w+ is kept with its data/);
    expect((await box.aws("eu-west-2").efs.describeFileSystems({})).FileSystems).toHaveLength(2);
    expect(await thingsIn(box, "eu-west-2")).toEqual([expect.stringMatching(/^vol-/)]);
  });
}

export async function scalingAndIdentities() {
  const AUTOSCALER = ["-n", "cluster-autoscaler"];
  let kube: KubeTools;

  test.sequential("a pod that tolerates the taint and requests storage scales its group from zero", async () => {
    await box.apply("autoscaler.yaml");
    kube = await box.kubeOf("autoscaler.yaml");
    expect(await readyNodes(kube, "-l", "workload=batch")).toEqual([]);
    const containers = [{ name: "job", image: "job", resources: { requests: { "ephemeral-storage": "10Gi" } } }];
    const tolerations = [{ key: "workload", value: "batch" }];
    await kube.create(pod("job", { nodeSelector: { workload: "batch" }, tolerations, containers }));
    await expectRunning(kube, "job");
    expect(await readyNodes(kube, "-l", "workload=batch,kubernetes.io/arch=arm64")).toHaveLength(1);
  });

  test.sequential("adot came after cert-manager, and the add-ons' pods have their roles", async () => {
    const { addon } = await box.aws("us-east-2").eks.describeAddon({ clusterName: "autoscaled", addonName: "adot" });
    expect(addon?.status).toBe("ACTIVE");
    const rolesIn = async (namespace: string, account: string) => {
      const { items } = await kube.get("pods", "-n", namespace, `--field-selector=spec.serviceAccountName=${account}`);
      const roles = items.map(({ spec }) => spec.containers[0].env?.find(({ name }) => name === "AWS_ROLE_ARN")?.value);
      return [...new Set(roles)];
    };
    expect(await rolesIn("cert-manager", "cert-manager")).toEqual([expect.stringMatching(/cert-manager$/)]);
    expect(await rolesIn("amazon-cloudwatch", "cloudwatch-agent")).toEqual([
      expect.stringMatching(/cloudwatch-agent$/),
    ]);
  });

  test.sequential("only the token of shop/checkout assumes its role", async () => {
    const { metadata } = await kube.get("serviceaccount", "checkout", "-n", "shop");
    const assumeAs = async (name: string) =>
      box.aws("us-east-2").sts.assumeRoleWithWebIdentity({
        RoleArn: metadata.annotations["eks.amazonaws.com/role-arn"],
        RoleSessionName: "test",
        WebIdentityToken: await kube.kubectl("create", "token", name, "-n", "shop", "--audience", "sts.amazonaws.com"),
      });
    expect((await assumeAs("checkout")).AssumedRoleUser?.Arn).toContain("shop.checkout");
    await expect(assumeAs("default")).rejects.toThrow("Not authorized");
  });

  test.sequential("a pod of dns/external-dns gets its role by Pod Identity", async () => {
    await kube.create(pod("dns", { serviceAccountName: "external-dns" }, "dns"));
    const { spec } = await kube.get("pod", "dns", "-n", "dns");
    expect(spec.containers[0].env.map(({ name }) => name)).toContain("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    const audience = [
      "--audience",
      "pods.eks.amazonaws.com",
      "--bound-object-kind",
      "Pod",
      "--bound-object-name",
      "dns",
    ];
    const token = await kube.kubectl("create", "token", "external-dns", "-n", "dns", ...audience);
    const answer = await fetch(`${box.sandbox.endpoint}/clusters/autoscaled/assume-role-for-pod-identity`, {
      method: "POST",
      headers: {
        authorization: `AWS4-HMAC-SHA256 Credential=${box.sandbox.env.AWS_ACCESS_KEY_ID}/0/us-east-2/eks-auth/aws4_request`,
      },
      body: JSON.stringify({ token }),
    });
    expect(await answer.json()).toMatchObject({
      assumedRoleUser: { arn: expect.stringContaining("dns.external-dns") },
    });
  });

  test.sequential("without its annotation it crash-loops, and an apply mends it without undoing its scaling", async () => {
    await kube.kubectl(
      "annotate",
      "serviceaccount",
      "cluster-autoscaler",
      ...AUTOSCALER,
      "eks.amazonaws.com/role-arn-",
    );
    await kube.kubectl("delete", "pods", "--all", ...AUTOSCALER);
    await eventually(async () =>
      expect(await kube.kubectl("get", "pods", ...AUTOSCALER)).toContain("CrashLoopBackOff"),
    );
    expect(await kube.kubectl("logs", "deployment/cluster-autoscaler", ...AUTOSCALER)).toContain(
      "Failed to create AWS Manager",
    );
    expect(await box.apply("autoscaler.yaml")).toContain("ServiceAccount cluster-autoscaler/cluster-autoscaler");
    await eventually(async () =>
      expect(await kube.kubectl("get", "pods", ...AUTOSCALER, "--no-headers")).toMatch(/^\S+ +1\/1 +Running[^\n]*$/),
    );
    expect(await readyNodes(kube, "-l", "workload=batch")).toHaveLength(1);
  });

  await karpenterSucceedsAutoscaler("autoscaler.yaml", AUTOSCALED);
}

export function attaching() {
  emptyAfterwards("us-west-2");
  const clusterName = "made-elsewhere";
  const KINDS = "nodes,namespaces,storageclasses,serviceaccounts,configmaps";
  let kube: KubeTools;
  let before: unknown;

  async function contents() {
    const { eks, ec2 } = box.aws();
    const rules = (await ec2.describeSecurityGroups({})).SecurityGroups!.map(({ GroupId, IpPermissions }) => ({
      GroupId,
      IpPermissions,
    }));
    const objects = (await kube.kubectl("get", KINDS, "-A", "-o", "name")).split("\n");
    const awsAuth = (await kube.get("configmap", "aws-auth", "-n", "kube-system")).data;
    return [
      await thingsIn(box, "us-west-2"),
      rules,
      (await eks.listAccessEntries({ clusterName })).accessEntries,
      objects,
      awsAuth,
    ];
  }

  test.sequential("gets nodes, storage and an identity from the attach example", async () => {
    const { eks, iam } = box.aws();
    const { subnets } = await createBareCluster(box, clusterName);
    const nodeRole = await createNodeRole(box, "their-nodes");
    await eks.createNodegroup({ clusterName, nodegroupName: "theirs", subnets, nodeRole });
    const Statement = [
      {
        Effect: "Allow",
        Principal: { Service: "pods.eks.amazonaws.com" },
        Action: ["sts:AssumeRole", "sts:TagSession"],
      },
    ];
    const { Role } = await iam.createRole({
      RoleName: "their-efs",
      AssumeRolePolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
    });
    await iam.attachRolePolicy({
      RoleName: "their-efs",
      PolicyArn: "arn:aws:iam::aws:policy/service-role/AmazonEFSCSIDriverPolicy",
    });
    await eks.createAddon({ clusterName, addonName: "eks-pod-identity-agent" });
    const podIdentityAssociations = [{ serviceAccount: "efs-csi-controller-sa", roleArn: Role!.Arn }];
    await eks.createAddon({ clusterName, addonName: "aws-efs-csi-driver", podIdentityAssociations });
    kube = await box.kubeOf("attach.yaml");
    await eventually(async () => expect(await readyNodes(kube)).toHaveLength(2));
    before = await contents();

    await box.apply("attach.yaml");
    expect(await readyNodes(kube)).toHaveLength(4);
    await kube.create(claim("files", "efs-sc"), podWithClaim("files"));
    await expectRunning(kube, "files");
    await kube.kubectl("delete", "pod/files", "pvc/files");
    await box.expectNoChanges("attach.yaml");
  });

  test.sequential("is as it was after that spec's destroy", async () => {
    await box.succeed("destroy", "attach.yaml", "--yes", "--delete-data");
    await eventually(async () => expect(await contents()).toEqual(before));
    expect((await box.aws().efs.describeFileSystems({})).FileSystems).toEqual([]);
  });
}
