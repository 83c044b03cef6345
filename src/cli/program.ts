import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addAuthCommand } from "./commands/auth.ts";
import { addBuildCommand } from "./commands/build.ts";
import { addCheckCommand } from "./commands/check.ts";
import { addConvertCommand } from "./commands/convert.ts";
import { addDeployCommands } from "./commands/deploy.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addExplainCommand } from "./commands/explain.ts";
import { addInitCommand } from "./commands/init.ts";
import { addKubeconfigCommand } from "./commands/kubeconfig.ts";
import { addPermissionsCommand } from "./commands/permissions.ts";
import { addSandboxCommand } from "./commands/sandbox.ts";
import { addTokenCommand } from "./commands/token.ts";

/** In the order of the help. Commands only declare themselves here, and load their code when they are called. */
const COMMANDS = [
  addInitCommand,
  addCheckCommand,
  addDeployCommands,
  addKubeconfigCommand,
  addDoctorCommand,
  addExplainCommand,
  addAuthCommand,
  addBuildCommand,
  addConvertCommand,
  addPermissionsCommand,
  addTokenCommand,
  addSandboxCommand,
];

export function createProgram(): Command {
  const program = new Command("hawser").description(manifest.description).version(manifest.version).exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}
