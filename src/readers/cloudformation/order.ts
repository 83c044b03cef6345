import { isRecord, textOf } from "../json.ts";
import type { Resource, Stack } from "./stacks.ts";

/** Gives the resources that are finished before one starts, directly or through others. */
export function orderOf(
  stacks: readonly Stack[],
  imports: ReadonlyMap<Stack, ReadonlySet<Stack>>,
): (resource: Resource) => Set<Resource> {
  const direct = new Map<Resource | Stack, ReadonlyArray<Resource | Stack>>();
  const stacksBefore = (stack: Stack): Stack[] => [
    ...stacks.filter(({ id }) => stack.after.includes(id)),
    ...(imports.get(stack) ?? []),
    ...(stack.parent ? stacksBefore(stack.parent.stack) : []),
  ];
  for (const stack of stacks) {
    // A stack stands for "all its resources are finished".
    direct.set(stack, [...stack.resources.values()]);
    const earlier = stacksBefore(stack);
    for (const resource of stack.resources.values()) {
      direct.set(resource, [...earlier, ...neededBy(resource), ...(resource.nested ? [resource.nested] : [])]);
    }
  }
  return (resource) => {
    const found = new Set(direct.get(resource));
    for (const each of found) for (const next of direct.get(each) ?? []) found.add(next);
    return new Set([...found].filter((each) => "logicalId" in each));
  };
}

/** What a resource names, and what the resource that nests its stack does. */
function neededBy({ stack, declaration }: Resource): Resource[] {
  const names = [...[declaration.DependsOn].flat().map(textOf), ...namesIn(declaration.Properties)];
  const own = names.flatMap((name) => stack.resources.get(name?.split(".")[0] ?? "") ?? []);
  return stack.parent ? [...own, ...neededBy(stack.parent)] : own;
}

function namesIn(value: unknown): Array<string | undefined> {
  if (Array.isArray(value)) return value.flatMap(namesIn);
  if (!isRecord(value)) return [];
  const template = textOf([value["Fn::Sub"]].flat()[0]) ?? "";
  return [
    textOf(value.Ref ?? [value["Fn::GetAtt"]].flat()[0]),
    ...[...template.matchAll(/\$\{([^!{}][^{}]*)\}/g)].map((match) => match[1]),
    ...Object.values(value).flatMap(namesIn),
  ];
}
