import type { Kubeconfig } from "../auth/kubeconfig.ts";
import type { AwsSettings } from "../clients/aws/identity.ts";
import type { Project } from "../project/project.ts";
import type { Sandbox } from "../sandbox/index.ts";

export interface TargetOptions {
  readonly sandbox?: boolean;
  readonly profile?: string;
  readonly engine?: string;
}

/** A project, aimed at an AWS account or at the sandbox. */
export interface Target {
  readonly project: Project;
  readonly options: Omit<TargetOptions, "sandbox">;
  readonly sandbox?: Sandbox;
}

/** The current directory's sandbox, which is started if need be. */
async function openSandbox(onProgress: (message: string) => void): Promise<Sandbox> {
  const { startSandbox } = await import("../sandbox/index.ts");
  return startSandbox({ directory: process.cwd(), onProgress });
}

/** For a command that has no spec. */
export async function awsSettingsOf(
  { region, profile, sandbox }: TargetOptions & { readonly region?: string },
  onProgress: (message: string) => void,
): Promise<AwsSettings> {
  if (!sandbox) return { region, profile };
  return { region, env: { ...process.env, ...(await openSandbox(onProgress)).env } };
}

export async function resolveTarget(
  real: Project,
  options: TargetOptions,
  onNote: (message: string) => void,
): Promise<Target> {
  const { profile, engine } = options;
  if (!options.sandbox) return { project: real, options: { profile, engine } };
  const { inSandboxAccount, makeStandIns, projectInSandbox } = await import("./rehearsal.ts");
  const sandbox = await openSandbox(onNote);
  const project = inSandboxAccount(projectInSandbox(real, sandbox), onNote);
  const made = await makeStandIns(project, sandbox);
  if (made) onNote(made);
  return { project, options: { profile: undefined, engine: engine ?? sandbox.engine }, sandbox };
}

export async function kubeconfigOf({ project, options, sandbox }: Target): Promise<Kubeconfig> {
  const [{ connectAccount }, { requireCluster }, { kubeconfigFor }, { ownCommand }, { addressOf }] = await Promise.all([
    import("../project/account.ts"),
    import("../clients/aws/cluster.ts"),
    import("../auth/kubeconfig.ts"),
    import("../clients/own-command.ts"),
    import("../clients/kube/cluster.ts"),
  ]);
  const { name, region } = project.spec;
  const cluster = await requireCluster(
    await connectAccount(project, options.profile),
    name,
    "Make it with `hawser apply`.",
  );
  // kubectl may run in any shell, so a sandbox's context brings the keys that it signs with.
  const keys = Object.entries(sandbox?.env ?? {}).filter(([key]) =>
    /^AWS_(ACCESS|SECRET|SESSION|ENDPOINT_URL$|PROFILE)/.test(key),
  );
  return kubeconfigFor({
    cluster: { ...addressOf(cluster), arn: cluster.arn ?? name },
    region,
    profile: options.profile ?? (project.env.AWS_ACCESS_KEY_ID ? undefined : project.env.AWS_PROFILE),
    command: ownCommand(),
    env: Object.fromEntries(keys.map(([key, value]) => [key, value ?? ""])),
  });
}
