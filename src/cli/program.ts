import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addAuthCommand } from "./commands/auth.ts";
import { addCheckCommand } from "./commands/check.ts";
import { addConvertCommand } from "./commands/convert.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addExplainCommand } from "./commands/explain.ts";
import { addSandboxCommand } from "./commands/sandbox.ts";
import { addTokenCommand } from "./commands/token.ts";

/** Commands only declare themselves here. Each loads its code when it is called, which keeps start-up short. */
export function createProgram(): Command {
  const program = new Command("hawser").description(manifest.description).version(manifest.version).exitOverride();
  addCheckCommand(program);
  addExplainCommand(program);
  addConvertCommand(program);
  addTokenCommand(program);
  addDoctorCommand(program);
  addAuthCommand(program);
  addSandboxCommand(program);
  return program;
}
