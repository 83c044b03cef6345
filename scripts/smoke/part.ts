/** What a part's proof may use. */
export interface Trial {
  readonly isReal: boolean;
  kubectl(args: readonly string[], input?: string): Promise<string>;
  /** The names of the records in a public hosted zone. */
  recordsIn(zone: string): Promise<string[]>;
}

/** One thing that the smoke test proves. */
export interface Part {
  /** What it adds to the spec. */
  readonly keys: object;
  /** What it adds beside the spec. */
  readonly files?: Record<string, string>;
  /** At us-east-1's list prices. */
  readonly dollarsAnHour: number;
  /** Throws unless it works. */
  prove(trial: Trial): Promise<void>;
  /** Throws if `destroy` has left something of it outside the cluster's VPC. */
  proveGone?(trial: Trial): Promise<void>;
}

/** Makes a pod that does nothing, and the objects that it needs, and waits until it is Ready. */
export async function runPod({ kubectl }: Trial, name: string, spec: object, container = {}, needs: object[] = []) {
  const containers = [{ name: "pause", image: "registry.k8s.io/pause:3.10", ...container }];
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name }, spec: { containers, ...spec } };
  await kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items: [...needs, pod] }));
  await kubectl(["wait", "--for=condition=Ready", "--timeout=10m", `pod/${name}`]);
}
