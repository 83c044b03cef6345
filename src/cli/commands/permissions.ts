import type { Command } from "commander";
import { examples, SPEC_ARGUMENT } from "../help.ts";
import { note, print } from "../terminal.ts";

/** IAM's limit for one managed policy. It does not count white space. */
const MANAGED_POLICY_LIMIT = 6144;

export function addPermissionsCommand(program: Command): void {
  program
    .command("permissions")
    .description("print the least IAM policy that plan, apply and destroy need")
    .argument(...SPEC_ARGUMENT)
    .addHelpText("after", examples("hawser permissions > operator-policy.json"))
    .action(permissions);
}

async function permissions(file: string | undefined): Promise<void> {
  const [{ DEFAULT_SPEC, openProject }, { designProject }, { operatorPolicy }] = await Promise.all([
    import("../../project/project.ts"),
    import("../../project/design-project.ts"),
    import("../../permissions/operator-policy.ts"),
  ]);
  const policy = operatorPolicy(designProject(await openProject(file ?? DEFAULT_SPEC)));
  print(JSON.stringify(policy, null, 2));
  const size = JSON.stringify(policy).length;
  if (size <= MANAGED_POLICY_LIMIT) return;
  note(
    `This has ${size} characters, and a managed policy holds ${MANAGED_POLICY_LIMIT}.\nMake it a role's inline policy, which holds 10240, or split its statements.`,
  );
}
