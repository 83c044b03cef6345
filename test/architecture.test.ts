import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

const PURE = ["values", "iam", "eks", "spec", "design", "convert", "eksctl", "render", "facts", "checks", "readers"];
const BELOW_PROJECT = [...PURE, "clients", "reconcile"];
const BELOW_DEPLOY = [...BELOW_PROJECT, "project", "charts", "installs", "lookups", "auth", "doctor", "permissions"];

/** What each folder may import, besides itself and `values`. The first row that fits a file counts. */
const MAY_IMPORT: Record<string, string[]> = {
  values: [],
  iam: [],
  eks: ["iam"],
  spec: ["eks", "iam"],
  design: ["spec", "eks", "iam"],
  convert: ["design", "spec"],
  eksctl: ["convert", "design", "spec", "eks"],
  render: ["design", "eks"],
  facts: ["iam"],
  "readers/live": ["facts", "eks", "iam", "clients"],
  readers: ["facts", "design", "spec", "eks", "iam"],
  checks: ["facts", "eks", "iam"],
  clients: [],
  reconcile: ["clients"],
  project: ["spec", "design", "render", "checks", "clients"],
  charts: ["project", "spec", "design", "eks", "clients"],
  installs: ["charts", "reconcile", "project", "spec", "design", "eks", "clients"],
  lookups: ["project", "spec", "design", "render", "eks", "clients"],
  auth: ["eks", "clients", "reconcile"],
  doctor: [...BELOW_PROJECT, "project", "charts"],
  permissions: ["design", "render", "readers", "eks", "iam", "clients"],
  importing: [...BELOW_PROJECT, "project", "charts", "lookups"],
  deploy: BELOW_DEPLOY,
  "cdk/handler": ["eks", "iam", "installs", "reconcile", "clients"],
  cdk: ["spec", "eks", "iam"],
  sandbox: ["iam"],
  rehearse: ["doctor", "readers", "clients", "sandbox"],
  library: [...BELOW_DEPLOY, "importing", "deploy", "sandbox"],
  cli: [...BELOW_DEPLOY, "importing", "deploy", "sandbox", "library", "rehearse"],
  "index.ts": ["library", "importing", "deploy", "doctor", "project", "spec"],
};

const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
const textOf = (file: string) => readFileSync(join("src", file), "utf8");
const importsOf = (file: string) => ts.preProcessFile(textOf(file)).importedFiles.map(({ fileName }) => fileName);
const folderOf = (file: string) => file.split("/")[0]!;

test("each folder imports only what the table allows", () => {
  const breaches = files.flatMap((file) => {
    const row = Object.keys(MAY_IMPORT).find((folder) => `${file}/`.startsWith(`${folder}/`));
    const allowed = row ? [folderOf(file), "values", "..", ...MAY_IMPORT[row]!] : [];
    return importsOf(file)
      .filter((name) => name.startsWith(".") && !allowed.includes(folderOf(normalize(join(dirname(file), name)))))
      .map((name) => `${file} imports ${name}`);
  });
  expect(files.length).toBeGreaterThan(100);
  expect(breaches).toEqual([]);
});

test("pure folders use no file, network, clock or environment", () => {
  const impure =
    /process\.|Date\.now|new Date\(\)|Math\.random|from "(node:(?!crypto|zlib|util|path)|@aws-sdk|undici|execa)/;
  const pure = files.filter((file) => PURE.includes(folderOf(file)) && !file.startsWith("readers/live/"));
  expect(pure.filter((file) => impure.test(textOf(file)))).toEqual([]);
});

test("only the command line prints, and only the constructs load the CDK", () => {
  const mayPrint = /^(cli|sandbox|cdk\/handler)\/|^clients\/engine\/keeper/;
  expect(files.filter((file) => !mayPrint.test(file) && /process\.std(out|err)/.test(textOf(file)))).toEqual([]);
  const usesCdk = (file: string) => importsOf(file).some((name) => /^(aws-cdk-lib|constructs)/.test(name));
  expect(files.filter((file) => folderOf(file) !== "cdk" && usesCdk(file))).toEqual([]);
});
