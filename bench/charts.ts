// What ten charts add to a plan, and what running their installs side by side saves.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stopSandbox } from "../src/sandbox/index.ts";
import { serveCharts } from "../test/support/chart-server.ts";
import { CLI } from "../test/support/cli.ts";
import { template, workload } from "../test/support/controller-charts.ts";
import { race, row, type Sample, show, timed, times } from "./measure.ts";

const NAMES = Array.from({ length: 10 }, (_, index) => `app${index}`);

/** The sandbox starts a pod at once, and no real cluster does. */
const SECONDS_TO_START = 5;

function chartOf(name: string) {
  const object = (kind: string, rest = {}) => ({ apiVersion: "v1", kind, metadata: { name }, ...rest });
  const deployment = workload(name, { image: "registry.example.com/app:{{ .Values.tag }}" });
  const objects = template(
    object("ServiceAccount"),
    object("ConfigMap", { data: { tag: "{{ .Values.tag }}" } }),
    object("Secret", { stringData: { key: "{{ randAlphaNum 16 }}" } }),
    object("Service", { spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
    { ...deployment, spec: { ...deployment.spec, minReadySeconds: SECONDS_TO_START } },
  );
  return { name, version: "1.0.0", files: { "templates/all.yaml": objects } };
}

export async function withCharts(cwd: string) {
  await stopSandbox(cwd);
  const server = await serveCharts(NAMES.map(chartOf));
  let tag = 0;
  const write = (name: string, charts?: object) =>
    writeFileSync(join(cwd, `${name}.json`), JSON.stringify({ name, region: "us-west-2", charts }));
  const charts = (isChained: boolean) =>
    Object.fromEntries(
      NAMES.map((chart, index) => {
        const after = isChained && index > 0 ? [`apps/${NAMES[index - 1]}`] : undefined;
        return [`apps/${chart}`, { chart, repository: server.repository, values: { tag }, after }];
      }),
    );
  const run = (...args: string[]) => timed([process.execPath, CLI, ...args, "--sandbox"], { cwd });
  const upgrade = (isChained: boolean): Promise<Sample> => {
    tag++;
    write("charted", charts(isChained));
    return run("apply", "charted.json", "--yes", "--only", "kubernetes");
  };
  try {
    write("bare");
    write("charted", charts(false));
    for (const file of ["bare.json", "charted.json"]) await run("apply", file, "--yes");
    const [charted, bare] = await race(
      5,
      () => run("plan", "charted.json", "--detailed-exitcode"),
      () => run("plan", "bare.json", "--detailed-exitcode"),
    );
    const more = `${(charted!.seconds - bare!.seconds).toFixed(2)} s more`;
    row("`plan` with ten unchanged charts", show(charted!), "With none", show(bare!), more);
    const [together, chained] = [await upgrade(false), await upgrade(true)];
    const gain = `${times(chained.seconds, together.seconds)} faster`;
    row("Upgrading ten independent charts", show(together), "Each `after` the last", show(chained), gain);
  } finally {
    await server.close();
  }
}
