import { expect, vi } from "vitest";
import { parse, stringify } from "yaml";
import { openAws } from "../../src/clients/aws/session.ts";
import { diagnose } from "../../src/doctor/diagnose.ts";
import { eventually, type TestSandbox } from "../support/sandbox.ts";

export const NAME = "ward";
export const WORKERS = "ward.workers";
export const KEY = "arn:aws:kms:us-west-2:123456789012:key/11111111-2222-3333-4444-555555555555";
export const SYSTEM = "--namespace=kube-system";

export const SPEC = `
name: ${NAME}
region: us-west-2
network: { zones: 2 }
access: { mode: both }
nodes:
  system:
    size: { min: 0, desired: 1, max: 2 }
  workers:
    type: self-managed
    size: { min: 0, desired: 1, max: 3 }
    disk: { key: "${KEY}" }
storage:
  shared: { type: efs, default: true }
autoscaler: true
identities:
  kube-system/aws-load-balancer-controller: { preset: load-balancer-controller }
  dns/external-dns: { via: pod-identity, preset: external-dns, zones: ["*"] }
`;

export const roleName = (part: string) => `${NAME}-us-west-2-${part}`;
export const WORKER_ROLE = `arn:aws:iam::123456789012:role/${roleName("self-managed-workers")}`;

/** Waits for a symptom, which the sandbox shows within a few rounds. */
export const soon = <T>(assertions: () => Promise<T>) => eventually(assertions, 30_000);

/** The cluster of `SPEC`, and the means to look at it and to tamper with it. */
export function patientIn(box: TestSandbox) {
  const { kubectl, get } = box;
  const workers = async () =>
    (await box.aws().autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [WORKERS] }))
      .AutoScalingGroups![0]!;
  const patch = (object: string, change: object, ...flags: string[]) =>
    kubectl("patch", object, "--type=merge", "--patch", JSON.stringify(change), ...flags);
  const mapRoles = async () => (await get("configmap/aws-auth", SYSTEM)).data.mapRoles;
  const setMapRoles = (text: string) => patch("configmap/aws-auth", { data: { mapRoles: text } }, SYSTEM);

  /** Every instance is a Ready node, and every pod runs. */
  const settled = () =>
    soon(async () => {
      expect(await box.troubles()).toEqual([]);
      const { items } = await get("nodes,pods", "--all-namespaces");
      const unready = items.filter(
        ({ metadata, status }) =>
          metadata.deletionTimestamp || !status.conditions?.some((it) => it.type === "Ready" && it.status === "True"),
      );
      expect(unready.map(({ metadata }) => metadata.name)).toEqual([]);
    });

  return {
    ...{ box, workers, patch, settled, mapRoles },
    cluster: async () => (await box.aws().eks.describeCluster({ name: NAME })).cluster!,

    async diagnose() {
      for (const [name, value] of Object.entries(box.sandbox.env)) if (/^AWS_/.test(name)) vi.stubEnv(name, value);
      // The rules on versions must not change their mind as the calendar moves.
      return diagnose(await openAws({ region: "us-west-2" }), NAME, { today: undefined });
    },

    /** Replaces the text of mapRoles, or edits the workers' row in it. Returns the way back. */
    async rewriteRows(edit: string | ((row: object) => object[])) {
      const before = await mapRoles();
      await setMapRoles(
        typeof edit === "string"
          ? edit
          : stringify(parse(before).flatMap((row) => (row.rolearn === WORKER_ROLE ? edit(row) : row))),
      );
      return () => setMapRoles(before);
    },

    /** Gives the workers a new version of their template, for the instances to come. Returns the way back. */
    async retemplate(LaunchTemplateData: object) {
      const { ec2, autoScaling } = box.aws();
      const { LaunchTemplateId, Version } = (await workers()).LaunchTemplate!;
      const use = (version?: string) =>
        autoScaling.updateAutoScalingGroup({
          AutoScalingGroupName: WORKERS,
          LaunchTemplate: { LaunchTemplateId, Version: version },
        });
      const made = await ec2.createLaunchTemplateVersion({
        LaunchTemplateId,
        SourceVersion: Version,
        LaunchTemplateData,
      });
      await use(String(made.LaunchTemplateVersion!.VersionNumber));
      return () => use(Version);
    },

    resize: (DesiredCapacity: number) =>
      box.aws().autoScaling.setDesiredCapacity({ AutoScalingGroupName: WORKERS, DesiredCapacity }),

    /** Ends the workers but these. */
    async keepOnly(ids: string[]) {
      for (const { InstanceId } of (await workers()).Instances!.filter((it) => !ids.includes(it.InstanceId!))) {
        await box
          .aws()
          .autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
      }
    },

    /** Credentials are injected, and programs are tried, only when a pod starts. */
    restartAutoscaler: () => kubectl("delete", "pod", SYSTEM, "--selector=app.kubernetes.io/name=cluster-autoscaler"),

    async autoscalerLog() {
      return kubectl("logs", SYSTEM, "--selector=app.kubernetes.io/name=cluster-autoscaler");
    },

    consoles: async () => (await box.troubles()).join("\n"),

    async events(name: string) {
      const { items } = await get("events", `--field-selector=involvedObject.name=${name}`);
      return items.map(({ reason, message }) => `${reason}: ${message}`).join("\n");
    },

    async launchFailures() {
      const { Activities } = await box.aws().autoScaling.describeScalingActivities({ AutoScalingGroupName: WORKERS });
      return Activities!.map(({ StatusMessage }) => StatusMessage).join("\n");
    },
  };
}

export type Patient = ReturnType<typeof patientIn>;

/** Objects with this label are deleted after each case. */
export const PROBE = { probe: "true" };

export function pod(name: string, spec: object = {}, container: object = {}) {
  const containers = [{ name: "app", image: "nginx", ...container }];
  return { apiVersion: "v1", kind: "Pod", metadata: { name, labels: PROBE }, spec: { containers, ...spec } };
}

/** A claim, and a pod of the same name that mounts it. */
export function mounting(name: string, storageClassName: string) {
  const spec = { storageClassName, accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } };
  return [
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name }, spec },
    pod(name, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }] }),
  ];
}

export function efsClass(name: string, fileSystemId: string, annotations: object = {}) {
  return {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name, annotations, labels: PROBE },
    provisioner: "efs.csi.aws.com",
    parameters: { provisioningMode: "efs-ap", directoryPerms: "700", fileSystemId },
  };
}

export function budget(name: string, maxUnavailable: number) {
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name, namespace: "kube-system", labels: PROBE },
    spec: { maxUnavailable, selector: { matchLabels: { "app.kubernetes.io/name": "cluster-autoscaler" } } },
  };
}
