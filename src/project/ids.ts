import { ENVIRONMENT_NAME, idOf } from "../spec/environments.ts";
import type { Project } from "./project.ts";

/** What the ids of all of a spec's environments start with. */
export function stemOf({ id, environment }: Project): string {
  return environment === undefined ? id : id.slice(0, -environment.length - 1);
}

/** Whether an id is the stem's own, or that of one of its environments. */
export function isOfStem(id: string, stem: string): boolean {
  return id === stem || (id.startsWith(`${stem}~`) && ENVIRONMENT_NAME.test(id.slice(stem.length + 1)));
}

/** What is known of the cluster that an id stood for. */
export interface Trace {
  readonly cluster?: string;
  readonly account?: string;
}

/**
 * The id that this project's cluster had before the spec gained, renamed or lost an environment: one of the same file
 * that nothing has now, and that stood for the same cluster.
 */
export function formerId(
  project: Project,
  ids: readonly string[],
  traceOf: (id: string) => Trace | undefined,
): string | undefined {
  const { id, spec, siblings } = project;
  const [stem, key] = [stemOf(project), `${spec.region}/${spec.name}`];
  const taken = [id, ...siblings.map(({ environment }) => idOf(stem, environment))];
  const hasTwin = siblings.some(({ cluster }) => cluster === key);
  const fitting = ids.filter((other) => {
    const { cluster, account } = (isOfStem(other, stem) && !taken.includes(other) && traceOf(other)) || {};
    return cluster === key && (account && spec.account ? account === spec.account : !hasTwin);
  });
  return fitting.length === 1 ? fitting[0] : undefined;
}
