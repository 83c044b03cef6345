import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";

export interface TestChart {
  readonly name: string;
  readonly version: string;
  readonly files: Record<string, string>;
}

export const filesOf = ({ name, version, files }: TestChart) => ({
  "Chart.yaml": JSON.stringify({ apiVersion: "v2", name, version }),
  ...files,
});

export function archiveOf(chart: TestChart) {
  return gzipSync(
    createTar(Object.entries(filesOf(chart)).map(([path, data]) => ({ name: `${chart.name}/${path}`, data }))),
  );
}

const digestOf = (bytes: Buffer) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** A chart repository and an OCI registry on one loopback port. `charts` may be changed while it runs. */
export async function serveCharts(charts: TestChart[], { password }: { password?: string } = {}) {
  const blobs = new Map<string, Buffer>();
  const requests: string[] = [];
  const blob = (mediaType: string, bytes: Buffer) => {
    blobs.set(digestOf(bytes), bytes);
    return { mediaType, digest: digestOf(bytes), size: bytes.length };
  };
  const metadataOf = ({ name, version }: TestChart) => ({ apiVersion: "v2", name, version });
  const fileOf = ({ name, version }: TestChart) => `${name}-${version}.tgz`;
  const json = (value: object) => Buffer.from(JSON.stringify(value));
  const manifests = new Map<TestChart, Buffer>();

  function manifestOf(chart: TestChart) {
    const config = blob("application/vnd.cncf.helm.config.v1+json", json(metadataOf(chart)));
    const layers = [blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archiveOf(chart))];
    if (!manifests.has(chart)) manifests.set(chart, json({ schemaVersion: 2, config, layers }));
    return blobs.get(blob("", manifests.get(chart)!).digest);
  }

  function answer(path: string) {
    const [, name, kind, reference] = /^\/v2\/charts\/([^/]+)\/(\w+)\/(.+)$/.exec(path) ?? [];
    const named = charts.filter((chart) => chart.name === name);
    if (kind === "tags") return json({ name, tags: named.map(({ version }) => version) });
    const tagged = named.find(({ version }) => version === reference);
    if (kind) return tagged ? manifestOf(tagged) : blobs.get(reference!);
    const entries = {};
    for (const chart of charts)
      entries[chart.name] = [...(entries[chart.name] ?? []), { ...metadataOf(chart), urls: [fileOf(chart)] }];
    const chart = charts.find((one) => path === `/${fileOf(one)}`);
    return path === "/index.yaml" ? json({ apiVersion: "v1", entries }) : chart && archiveOf(chart);
  }

  const server = createServer((request, response) => {
    const path = request.url!.replace(/\?.*/, "");
    requests.push(path);
    if (password && request.headers.authorization !== `Basic ${btoa(`user:${password}`)}`)
      return response.writeHead(401).end();
    const body = answer(path);
    if (!body) return response.writeHead(404).end();
    const type = path.includes("/manifests/")
      ? "application/vnd.oci.image.manifest.v1+json"
      : "application/octet-stream";
    response
      .writeHead(200, { "content-type": type, "content-length": body.length, "docker-content-digest": digestOf(body) })
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    repository: `http://${host}`,
    registry: `oci://${host}/charts`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
