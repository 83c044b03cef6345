import type { Command } from "commander";
import { commandsOf, fullName } from "../../src/cli/help.ts";
import { createProgram } from "../../src/cli/program.ts";
import type { Report } from "../../src/values/finding.ts";
import { fenced, GENERATED, table } from "./markdown.ts";

/** As `--help` prints it at 80 columns, with its examples. */
export function helpOf(command: Command): string {
  let text = "";
  const writeOut = (part: string) => {
    text += part;
  };
  command.configureOutput({ writeOut, getOutHelpWidth: () => 80, getOutHasColors: () => false }).outputHelp();
  return text;
}

const EXIT_CODES = [
  ["0", "Done, or no finding of severity `error`"],
  ["1", "A finding of severity `error`, or the operation failed"],
  ["2", "Bad usage, or input that does not parse or fit the schema. Nothing was changed"],
  ["3", "`plan --detailed-exitcode` found changes"],
  ["130", "Interrupted. The state is saved, and the same command resumes"],
];

const ENVIRONMENT = [
  ["`AWS_PROFILE`, `AWS_ACCESS_KEY_ID` and the rest of the AWS SDK's chain", "Credentials. `--profile` comes first"],
  ["`AWS_REGION`, `AWS_DEFAULT_REGION`", "The region, where neither a spec nor `--region` names one"],
  ["`AWS_ENDPOINT_URL`", "Another endpoint for AWS's APIs"],
  ["`AWS_MAX_ATTEMPTS`", "How often a call to AWS is tried"],
  [
    "`HTTPS_PROXY`, `NO_PROXY`, `AWS_CA_BUNDLE`",
    "The proxy and certificates for Hawser's own calls to AWS and Kubernetes",
  ],
  ["`KUBECONFIG`", "The file that `hawser kubeconfig` adds to"],
  ["`NO_COLOR`", "No colours"],
  [
    "`NODE_DISABLE_COMPILE_CACHE`",
    "Hawser keeps no compiled code in `hawser/code` of your cache folder, and starts slower",
  ],
  ["`HAWSER_DEBUG`", "Adds a stack trace to an error"],
];

const REPORT: Report = {
  findings: [
    {
      rule: "kms-key-unusable",
      severity: "error",
      subject: "the control plane",
      message: "What is wrong.",
      fix: "What to do about it.",
      location: { file: "hawser.yaml", line: 4, column: 3, address: "controlPlane.secretsKey" },
    },
  ],
  undecided: [{ rule: "kms-key-unusable", subject: "node group mixed", reason: "What the rule could not know." }],
  passed: 41,
};

export function commandsPage(): string {
  const [program, ...commands] = commandsOf(createProgram());
  const section = (command: Command) =>
    `${command.parent === program ? "##" : "###"} ${fullName(command)}\n\n${fenced("text", helpOf(command))}`;
  return `# Commands

${GENERATED}

${fenced("text", helpOf(program!))}

Results go to stdout; progress and errors go to stderr. With no terminal there are plain lines and no prompt, and a command that would ask needs \`--yes\`.

\`plan\`, \`apply\` and \`destroy\` need \`tofu\` or \`terraform\`. \`init\`, \`check\`, \`explain\`, \`build\`, \`convert\` and \`permissions\` need only Node. No command uses the sandbox without \`--sandbox\`.

## Exit codes

${table(["Code", "Meaning"], EXIT_CODES)}

## Environment

${table(["Variable", "Sets"], ENVIRONMENT)}

## Findings as JSON

\`check\` and \`doctor\` print this with \`--format json\`, and SARIF with \`--format sarif\`.

${fenced("json", JSON.stringify(REPORT, null, 2))}

${table(
  ["Field", "Meaning"],
  [
    ["`rule`", "The id of a [rule](rules.md). `--ignore RULE` or `--ignore RULE:SUBJECT` waives the finding"],
    ["`severity`", "`error`: it will not work. `warning`: it may not"],
    ["`location`", "Each part is there only where the input has it. `line` and `column` count from 1"],
    ["`location.address`", "A path of keys in a spec, a Terraform address, a logical id or an ARN"],
    ["`undecided`", "Checks that lacked their inputs. They do not change the exit code"],
    ["`passed`", "How many checks passed"],
  ],
)}

${commands.map(section).join("\n\n")}
`;
}
