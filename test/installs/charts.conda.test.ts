import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { lockCharts } from "../../src/charts/lock.ts";
import { renderCharts } from "../../src/charts/rendered.ts";
import { checkProject } from "../../src/doctor/check-spec.ts";
import { designProject } from "../../src/project/design-project.ts";
import { openProject } from "../../src/project/project.ts";
import { installHelm } from "../../src/sandbox/host/programs.ts";
import { objectsOf } from "../../src/values/install.ts";
import { archiveOf, filesOf, serveCharts, type TestChart } from "../support/chart-server.ts";
import { folderWith, hawser } from "../support/cli.ts";
import { CONTROLLER_CHARTS, template, workload } from "../support/controller-charts.ts";
import { type Files, projectWith, specIn } from "./projects.ts";

const chartOf = (version: string, ...objects: object[]): TestChart => ({
  ...{ name: "web", version },
  files: { "templates/all.yaml": template(...objects) },
});
const web = (version: string, image = "web") => chartOf(version, workload("web", { image: `${image}:${version}` }));
const inFolder = (chart: TestChart): Files =>
  Object.fromEntries(Object.entries(filesOf(chart)).map(([name, text]) => [`web/${name}`, text]));
const specOf = (chart: object) => `kubernetes: "1.36"\ncharts:\n  shop/web: ${JSON.stringify(chart)}\n`;

const open = await serveCharts([web("1.0.0"), web("1.2.0"), web("2.0.0"), ...CONTROLLER_CHARTS]);
const closed = await serveCharts([web("1.2.0")], { password: "hunter2" });

beforeAll(async () => {
  const home = folderWith();
  vi.stubEnv("PATH", [(await installHelm()).bin, process.env.PATH].join(delimiter));
  for (const name of ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG"])
    vi.stubEnv(name, join(home, name));
});

afterAll(() => {
  for (const server of [open, closed]) server.close();
  vi.unstubAllEnvs();
});

async function renderedFrom(file: string) {
  const project = await openProject(file);
  const { design, unrendered } = await renderCharts(project, designProject(project));
  return unrendered[0]?.reason ?? JSON.stringify(design.installs.flatMap(objectsOf));
}

describe("a chart is rendered", () => {
  test.for<[string, object, Files?]>([
    ["a folder", { chart: "./web" }, inFolder(web("1.2.0"))],
    ["an archive", { chart: "web.tgz" }, { "web.tgz": archiveOf(web("1.2.0")) }],
    ["a repository, by a range", { chart: "web", repository: open.repository, version: "^1" }],
    ["a registry, by a range", { chart: `${open.registry}/web`, version: "^1" }],
  ])("from %s", async ([, chart, files]) => {
    expect(await renderedFrom(specIn(specOf(chart), files))).toContain("web:1.2.0");
  });

  test("from a private repository, once Helm has its credentials", async () => {
    const file = specIn(specOf({ chart: "web", repository: closed.repository }));
    expect(await renderedFrom(file)).toMatch(/a\.yaml:5.*Cannot fetch the chart web.*run `helm repo add`/s);
    await execa("helm", ["repo", "add", "own", closed.repository, "--username=user", "--password-stdin"], {
      input: "hunter2",
    });
    expect(await renderedFrom(file)).toContain("web:1.2.0");
  });

  test("anew when its folder is edited", async () => {
    const file = specIn(specOf({ chart: "./web" }), inFolder(web("1.2.0")));
    await renderedFrom(file);
    writeFileSync(join(dirname(file), "web/templates/all.yaml"), "{{ fail `Give a host` }}");
    await expect(renderedFrom(file)).rejects.toThrow(/a\.yaml:5.*does not render.*Give a host/s);
  });
});

test("the lock keeps a version until an upgrade, and refuses it once it is published anew", async ({
  onTestFinished,
}) => {
  const charts = [web("1.0.0")];
  const server = await serveCharts(charts);
  onTestFinished(server.close);
  const file = specIn(specOf({ chart: "web", repository: server.repository, version: "^1" }));
  const run = async (lock = {}) => lockCharts(await openProject(file), lock, {});
  const emptyCache = () => rmSync(join(dirname(file), ".hawser"), { recursive: true });

  const first = await run();
  expect(first.charts).toMatchObject({ "shop/web": { version: "1.0.0", digest: expect.stringMatching(/^sha256:/) } });
  charts.push(web("1.1.0"));
  server.requests.length = 0;
  expect(await run(first)).toEqual(first);
  expect(server.requests).toEqual([]);
  emptyCache();
  expect(await run(first)).toEqual(first);

  charts[0] = web("1.0.0", "other");
  emptyCache();
  await expect(run(first)).rejects.toThrow(/1\.0\.0 was published anew.*--upgrade/);
  expect((await run()).charts).toMatchObject({ "shop/web": { version: "1.1.0" } });
});

describe("check", () => {
  const ROLE = { annotations: { "eks.amazonaws.com/role-arn": "{{ .Values.role }}" } };
  const chartWith = (metadata: object) =>
    chartOf(
      "1.0.0",
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "web", ...metadata } },
      workload("web", { image: "web" }, { serviceAccountName: "web" }),
    );
  const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === "error");

  test.for<[string, object, object[]]>([
    ["names a ServiceAccount that misses its role", {}, [{ subject: expect.stringContaining("shop/web") }]],
    ["passes one that is given its role", ROLE, []],
  ])("%s", async ([, metadata, errors]) => {
    const chart = { chart: "web.tgz", values: { role: { $output: "identities.shop/web.roleArn" } } };
    const identity = "identities:\n  shop/web: { preset: efs-csi, serviceAccount: role-only }";
    const project = await projectWith(specOf(chart) + identity, { "web.tgz": archiveOf(chartWith(metadata)) });
    expect(errorsOf(await checkProject(project))).toMatchObject(errors);
  });

  test("leaves a chart that cannot be fetched undecided, where a plan stops", async () => {
    const project = await projectWith(specOf({ chart: "gone", repository: open.repository }));
    const report = await checkProject(project);
    expect(errorsOf(report)).toEqual([]);
    expect(report.undecided[0]).toMatchObject({ subject: "chart shop/web", reason: expect.stringContaining("gone") });
    await expect(lockCharts(project, {}, {})).rejects.toThrow("Cannot fetch the chart gone");
  });

  test("finds no error in all the controllers together", async () => {
    const from = `repository: "${open.repository}"`;
    const project = await projectWith(`kubernetes: "1.36"
loadBalancer: { ${from} }
externalDns: { ${from}, zones: [example.com] }
certManager: { ${from}, zones: [example.com] }
externalSecrets: { ${from}, secrets: [shop/*] }
metricsServer: { ${from} }`);
    const report = await checkProject(project);
    expect(errorsOf(report)).toEqual([]);
    expect(report.undecided.filter(({ subject }) => subject?.startsWith("chart "))).toEqual([]);
  });

  test("leaves no secret in its cache", async () => {
    vi.stubEnv("PASSWORD", "hunter2-hunter2");
    const chart = chartOf("1.0.0", workload("web", { image: "web", args: ["--password={{ .Values.password }}"] }));
    const file = specIn(specOf({ chart: "web.tgz", values: { password: { $env: "PASSWORD" } } }), {
      "web.tgz": archiveOf(chart),
    });
    await renderedFrom(file);
    const cache = join((await openProject(file)).workDirectory, "charts");
    const kept = readdirSync(cache).map((name) => readFileSync(join(cache, name), "utf8"));
    expect(kept.join()).toContain("--password=");
    expect(kept.join()).not.toContain("hunter2");
  });
});

test("`hawser images` lists what to copy to the mirror, and tells of the rest", async () => {
  const more = `imageMirror: mirror.example/eks\nmetricsServer: { repository: "${open.repository}" }`;
  const file = specIn(specOf({ chart: "web.tgz" }) + more, { "web.tgz": archiveOf(web("1.2.0")) });
  const { stdout, stderr, exitCode } = await hawser(["images", file]);
  const image = "registry.k8s.io/metrics-server/metrics-server:3.13.1";
  expect({ stdout, exitCode }).toEqual({ stdout: `${image} mirror.example/eks/${image}`, exitCode: 0 });
  expect(stderr).toContain("web:1.2.0");
});
