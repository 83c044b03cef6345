// Charts and manifests from day to day, in the cluster of platform.ts. The Kubernetes half alone needs no engine.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { filesOf } from "../../support/chart-server.ts";
import { CLI, hawser } from "../../support/cli.ts";
import { crd, template, workload } from "../../support/controller-charts.ts";
import { unwrapped } from "../../support/edits.ts";
import { eventually, type KubeTools } from "../../support/sandbox.ts";
import { box } from "./box.ts";

/** Runs an apply, and sends it a signal once it has printed these words. */
export async function cutShort(file: string, at: string, signal: NodeJS.Signals, ...flags: string[]) {
  const child = box.run(process.execPath, [CLI, "apply", file, "--yes", "--sandbox", ...flags], { reject: false });
  child.stderr!.on("data", (text) => String(text).includes(at) && child.kill(signal));
  const { all, exitCode } = await child;
  expect(exitCode, String(all)).toBe(signal === "SIGINT" ? 130 : undefined);
}

const named = (kind: string, name: string, rest = {}, apiVersion = "v1") => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

const HOOK = {
  ...named("Job", "migrate", {}, "batch/v1"),
  metadata: { name: "migrate", annotations: { "helm.sh/hook": "post-install,post-upgrade" } },
  spec: {
    template: {
      spec: {
        restartPolicy: "Never",
        containers: [{ name: "main", image: "{{ .Values.hookImage }}" }],
        nodeSelector: "@{{ toJson .Values.hookNodes }}",
      },
    },
  },
};

function writeTool(columns: object[] = []) {
  const env = [{ name: "KEY", value: "{{ .Values.key }}" }];
  const files = filesOf({
    name: "tool",
    version: "1.0.0",
    files: {
      "values.yaml":
        "{ image: registry.example.com/tool:1, hookImage: registry.example.com/migrate:1, key: none, data: true }",
      "crds/gadgets.yaml": template(
        crd("gadgets", "example.com", "Gadget", "Namespaced", { additionalPrinterColumns: columns }),
      ),
      "templates/data.yaml": `{{ if .Values.data }}\n${template(
        crd("gizmos", "example.com", "Gizmo"),
        named("PersistentVolumeClaim", "data", {
          spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
        }),
        named("ConfigMap", "extra"),
      )}{{ end }}`,
      "templates/all.yaml": template(
        named("ServiceAccount", "tool"),
        named("Secret", "tool", { stringData: { key: "{{ .Values.key }}", random: "{{ randAlphaNum 12 }}" } }),
        workload("tool", { image: "{{ .Values.image }}", env, resources: { requests: { cpu: 0.01 } } }),
        HOOK,
      ),
    },
  });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(box.directory, "tool", name)), { recursive: true });
    writeFileSync(join(box.directory, "tool", name), text);
  }
}

interface Life {
  edit(changes?: object): string;
  readonly first: { readonly charts: object };
  kube(): KubeTools;
  fromHere(settings: true): object;
}

export function chartsAndManifests({ edit, first, kube, fromHere }: Life) {
  const withTool = (values = {}) => edit({ charts: { ...first.charts, "tools/tool": { chart: "./tool", values } } });
  const get = (...args: string[]) => kube().get(...args, "-n", "tools");
  const kubectl = (...args: string[]) => kube().kubectl(...args, "-n", "tools");

  async function apply(file: string, { exit = 0, flags = [] as string[], env = {} } = {}) {
    const args = ["apply", file, "--yes", "--sandbox", "--only", "kubernetes", ...flags];
    const { exitCode, all } = await hawser(args, { cwd: box.directory, env });
    expect(exitCode, all).toBe(exit);
    return unwrapped(all);
  }

  const gadget = named(
    "Gadget",
    "first",
    { spec: { vpc: { $output: "vpcId" }, subnets: { $output: "privateSubnetIds" } } },
    "example.com/v1",
  );
  const settings = (data: object) => named("ConfigMap", "settings", { data });
  const sets = (...objects: object[]) => ({ manifests: { things: { namespace: "tools", objects } } });

  test.sequential("a hook that cannot start is named, and the next apply installs the release and an object of its kind", async () => {
    writeTool();
    edit({ ...sets(gadget, settings({ a: "1", b: "2" })), metricsServer: fromHere(true) });
    const failed = await apply(withTool({ hookImage: "registry.example.com/Migrate:1" }), { exit: 1 });
    expect(failed).toMatch(
      /platform\.yaml:\d+:\d+: Chart tools\/tool failed\. Job tools\/migrate .*invalid reference format/,
    );
    expect(failed).not.toContain("Manifests things: started");
    expect(await apply(withTool({ key: { $env: "KEY" } }), { env: { KEY: "k3y" } })).toMatch(
      /ended as failed.*Manifests things: done/,
    );
    expect((await get("gadget", "first")).spec).toEqual({
      vpc: expect.stringMatching(/^vpc-/),
      subnets: [expect.stringMatching(/^subnet-/), expect.stringMatching(/^subnet-/)],
    });
    expect((await get("job", "migrate")).status.succeeded).toBe(1);
  });

  test.sequential("a plan lists drift and each object that changes, upgrades a CRD, and shows no secret", async () => {
    await kubectl("scale", "deployment", "tool", "--replicas=1");
    await kubectl("set", "image", "deployment/tool", "main=registry.example.com/tool:9");
    await kubectl("patch", "configmap", "settings", "-p", '{"data":{"a":"9"}}');
    const drifted = await apply(edit(), { env: { KEY: "k3y" } });
    expect(drifted).toContain("its objects were changed in the cluster");
    expect(drifted).toContain("image: registry.example.com/tool:9 -> registry.example.com/tool:1");
    expect(drifted).toContain("~ ConfigMap tools/settings data.a: changed");

    writeTool([{ name: "Vpc", type: "string", jsonPath: ".spec.vpc" }]);
    const changed = await apply(edit(sets(gadget, settings({ a: "1" }))), { env: { KEY: "n3w" } });
    expect(changed).toMatch(
      /the chart's files have changed.*CustomResourceDefinition gadgets.*data\.key: changed.*value: changed.*data\.b: removed/,
    );
    expect(drifted + changed).not.toMatch(/k3y|n3w|azN5|bjN3/);
    expect(await kubectl("get", "gadgets")).toContain("VPC");
    expect((await get("configmap", "settings")).data).toEqual({ a: "1" });
    expect(await apply(edit(), { env: { KEY: "n3w" } })).toContain("no changes");
  });

  test.sequential("a release whose Helm was killed half way is recovered, and its claim and CRD outlast their templates", async () => {
    const file = withTool({ hookNodes: { nowhere: "true" } });
    const running = box.run(process.execPath, [CLI, "apply", file, "--yes", "--sandbox", "--only", "kubernetes"], {
      reject: false,
      detached: true,
    });
    await eventually(async () => expect((await get("job", "migrate")).spec.template.spec.nodeSelector).toBeDefined());
    process.kill(-running.pid!, "SIGKILL");
    await running;
    await kube().kubectl("delete", "lease", "hawser-cluster", "-n", "kube-system");
    const output = await apply(withTool({ data: false }));
    expect(output).toMatch(/ended as pending-upgrade.*gizmos\.example\.com stay/);
    expect(
      await kubectl("get", "pvc/data", "crd/gizmos.example.com", "configmap/extra", "--ignore-not-found", "-o", "name"),
    ).toMatch(/^persistentvolumeclaim\/data\s+custom\S+$/);
  });

  test.sequential("what others made or manage is named, and taken only on request", async () => {
    const helm = (...args: string[]) =>
      box.run("helm", [...args, "--kubeconfig", "platform.yaml.kubeconfig", "-n", "other"]);
    await helm("install", "tool", "./tool", "--create-namespace", "--set", "data=false");
    await kubectl("patch", "configmap", "settings", "-p", '{"data":{"a":"9"}}', "--field-manager=operator");
    const charts = {
      ...first.charts,
      "tools/tool": { chart: "./tool", values: { data: false } },
      "other/tool": { chart: "./tool", values: { data: false } },
    };
    const refused = await apply(edit({ charts }), { exit: 1 });
    expect(refused).toMatch(
      /Helm release other\/tool exists, and something else installed it.*--allow-replace charts\.other\/tool/,
    );
    expect(refused).toMatch(
      /In ConfigMap tools\/settings, operator has set data\.a otherwise.*--allow-replace manifests\.things/,
    );
    await apply(edit(), { flags: ["--allow-replace", "charts.other/tool", "--allow-replace", "manifests.things"] });
    expect(await apply(edit())).toContain("no changes");
  });

  test.sequential("force takes a field of EKS's own object, and never the object", async () => {
    const guest = { ...named("ServiceAccount", "coredns"), automountServiceAccountToken: true };
    const { manifests } = sets(gadget, settings({ a: "1" }));
    await apply(
      edit({ manifests: { ...manifests, dns: { namespace: "kube-system", force: true, objects: [guest] } } }),
    );
    expect(await apply(edit({ manifests }))).toContain("loses the fields that the manifest added");
    expect(await kube().get("serviceaccount", "coredns", "-n", "kube-system")).not.toHaveProperty(
      "automountServiceAccountToken",
    );
  });

  test.sequential("an object that the cluster would refuse, or of no known kind, is a fault at its line", async () => {
    const strays = [
      named("Service", "bad", { spec: { ports: [{ port: 0 }] } }),
      named("Gadjet", "typo", {}, "example.com/v1"),
    ];
    const output = await apply(edit(sets(gadget, settings({ a: "1" }), ...strays)), { exit: 2 });
    expect(output).toMatch(
      /objects\[2\]: The cluster would refuse Service tools\/bad.*objects\[3\]: The cluster has no kind Gadjet/,
    );
  });

  test.sequential("removal prunes in reverse, and keeps the CRDs, a namespace that holds a claim, and another's", async () => {
    const { uid } = (await get("gadget", "first")).metadata;
    const ownerReferences = [{ apiVersion: gadget.apiVersion, kind: gadget.kind, name: "first", uid }];
    await kubectl("patch", "pvc", "data", "-p", JSON.stringify({ metadata: { ownerReferences } }));
    const output = await apply(edit({ ...first, manifests: undefined, metricsServer: undefined }));
    expect((await get("pvc", "data")).metadata).not.toHaveProperty("ownerReferences");
    expect(output).toMatch(/Remove things: done.*Remove tools\/tool: started/);
    expect(output).toContain("Namespace tools: it holds PersistentVolumeClaim data");
    expect((await get("deployments,gadgets,jobs,secrets")).items).toEqual([]);
    await kubectl("get", "crd", "gadgets.example.com");
    expect((await kube().get("namespace", "other")).status.phase).toBe("Active");
  });
}
