import { basename, dirname, join, normalize, sep } from "node:path";
import { HawserError } from "../../values/failure.ts";
import type { Location } from "../../values/finding.ts";
import { arrayOf, at, type Json, recordOf, textOf, textsOf } from "../json.ts";
import { parseTemplate, type SourceFile, type Template } from "./template.ts";

export interface Stack {
  /** Unique among the stacks that are read together. */
  readonly id: string;
  /** Known from a cloud assembly. */
  readonly name?: string;
  readonly account?: string;
  readonly region?: string;
  readonly template: Template;
  readonly resources: Map<string, Resource>;
  /** The ids of the stacks that the CDK deploys first. */
  readonly after: readonly string[];
  /** For a nested stack, the resource that makes it. */
  readonly parent?: Resource;
}

export interface Resource {
  readonly stack: Stack;
  readonly logicalId: string;
  readonly type: string;
  readonly declaration: Json;
  readonly location: Location;
  /** For `AWS::CloudFormation::Stack`, if its template is among the files. */
  nested?: Stack;
}

/** Stacks that can refer to each other: those of one account and region, and of one CDK stage. */
export interface Deployment {
  readonly stacks: readonly Stack[];
  /** No other stack belongs to it. */
  readonly isWholeApp: boolean;
}

export const NESTED_STACK = "AWS::CloudFormation::Stack";

export function deploymentsOf(files: readonly SourceFile[], region: string | undefined): Deployment[] {
  const manifests = files.filter(({ file }) => basename(file) === "manifest.json");
  const sources = files.filter((source) => !manifests.includes(source));
  const templates = new Map(sources.map((source) => [normalize(source.file), parseTemplate(source)]));
  const used = new Set<Template>();
  const withNested = (root: Stack): Stack[] => nestedStacks(root, templates, used);
  const apps = manifests.flatMap((manifest) =>
    byEnvironment(stacksOfAssembly(manifest, templates, region).flatMap(withNested)),
  );

  const loose = [...templates.values()].filter((template) => !used.has(template));
  const children = new Set(loose.flatMap((template) => childTemplates(template, templates)));
  const roots = loose.filter((template) => !children.has(template));
  const stacks = roots
    .map((template) => stackOf({ id: template.file, region, template, after: [] }))
    .flatMap(withNested);
  return [
    ...apps.map((app) => ({ stacks: app, isWholeApp: true })),
    ...(stacks.length > 0 ? [{ stacks, isWholeApp: false }] : []),
  ];
}

function stacksOfAssembly(
  { file, text }: SourceFile,
  templates: ReadonlyMap<string, Template>,
  otherwise: string | undefined,
): Stack[] {
  const artifacts = Object.entries(recordOf(at(parseManifest(file, text), "artifacts")));
  return artifacts
    .filter(([, artifact]) => at(artifact, "type") === "aws:cloudformation:stack")
    .map(([id, artifact]) => {
      const path = join(dirname(file), textOf(at(artifact, "properties", "templateFile")) ?? "");
      const template = templates.get(path);
      if (!template)
        throw new HawserError("input", `${file} names ${path}, which is missing. Run \`cdk synth\` again.`);
      const [, account, region = otherwise] =
        /^aws:\/\/(\d+)?[^/]*\/(?!unknown)(.+)?/.exec(textOf(at(artifact, "environment")) ?? "") ?? [];
      const name = textOf(at(artifact, "properties", "stackName")) ?? id;
      return stackOf({ id, name, account, region, template, after: textsOf(at(artifact, "dependencies")) });
    });
}

function parseManifest(file: string, text: string): unknown {
  try {
    return JSON.parse(text.trimStart());
  } catch {
    throw new HawserError("input", `${file} is not valid JSON. Run \`cdk synth\` again.`);
  }
}

function stackOf(fields: Omit<Stack, "resources">): Stack {
  const stack: Stack = { ...fields, resources: new Map() };
  for (const [logicalId, value] of Object.entries(recordOf(stack.template.body.Resources))) {
    const declaration = recordOf(value);
    const type = textOf(declaration.Type) ?? logicalId;
    const location = { ...stack.template.locate(logicalId), ...constructOf(declaration) };
    stack.resources.set(logicalId, { stack, logicalId, type, declaration, location });
  }
  return stack;
}

/** Without the ids that the CDK gives to the resource inside a construct. */
function constructOf(declaration: Json): Pick<Location, "construct"> {
  const path = textOf(at(declaration, "Metadata", "aws:cdk:path"));
  return path ? { construct: path.replace(/(\/Resource)?(\/Default)?$/, "") } : {};
}

/** The stack and all that it nests. */
function nestedStacks(stack: Stack, templates: ReadonlyMap<string, Template>, used: Set<Template>): Stack[] {
  used.add(stack.template);
  const nested = [...stack.resources.values()].flatMap((parent) => {
    const template = templateOfNested(stack.template, parent.declaration, templates);
    if (!template || isWithin(stack, template)) return [];
    const { account, region } = stack;
    parent.nested = stackOf({ id: `${stack.id}/${parent.logicalId}`, account, region, template, after: [], parent });
    return nestedStacks(parent.nested, templates, used);
  });
  return [stack, ...nested];
}

function isWithin(stack: Stack, template: Template): boolean {
  return stack.template === template || (stack.parent !== undefined && isWithin(stack.parent.stack, template));
}

function childTemplates(template: Template, templates: ReadonlyMap<string, Template>): Template[] {
  return Object.values(recordOf(template.body.Resources))
    .flatMap((declaration) => templateOfNested(template, recordOf(declaration), templates) ?? [])
    .filter((child) => child !== template);
}

/** The CDK notes the file in the resource's metadata. Before `aws cloudformation package`, the URL is a path. */
function templateOfNested(
  parent: Template,
  declaration: Json,
  templates: ReadonlyMap<string, Template>,
): Template | undefined {
  if (declaration.Type !== NESTED_STACK) return undefined;
  const url = at(declaration, "Metadata", "aws:asset:path") ?? at(declaration, "Properties", "TemplateURL");
  const path = endOf(url);
  return path ? (templates.get(join(dirname(parent.file), path)) ?? templateAtUrl(path, templates)) : undefined;
}

/** The text that a URL ends in, whether it is written out, substituted or joined. */
function endOf(url: unknown): string {
  const [glue, parts] = arrayOf(at(url, "Fn::Join"));
  if (parts)
    return arrayOf(parts)
      .map((part) => endOf(part) || "${}")
      .join(textOf(glue) ?? "");
  return textOf(url) ?? textOf([at(url, "Fn::Sub")].flat()[0]) ?? "";
}

/** The one file whose path ends most like the URL. It must at least have its name. */
function templateAtUrl(url: string, templates: ReadonlyMap<string, Template>): Template | undefined {
  const steps = url.replace(/\?.*/, "").split(/[/}]/);
  let alike = [...templates];
  for (let depth = 1; depth <= steps.length; depth++) {
    alike = alike.filter(([file]) => file.split(sep).at(-depth) === steps.at(-depth));
    if (alike.length < 2) break;
  }
  return alike.length === 1 ? alike[0]?.[1] : undefined;
}

function byEnvironment(stacks: readonly Stack[]): Stack[][] {
  const groups = new Map<string, Stack[]>();
  for (const stack of stacks) {
    const key = `${stack.account}/${stack.region}`;
    groups.set(key, [...(groups.get(key) ?? []), stack]);
  }
  return [...groups.values()];
}
