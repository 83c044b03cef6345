import { pending, unknown } from "../../facts/index.ts";
import { arrayOf, at, isRecord, type Json, recordOf, textOf } from "../json.ts";
import { attributeOf, environmentOf, REF } from "./attributes.ts";
import { asText, joined, PURE_FUNCTIONS } from "./functions.ts";
import { NESTED_STACK, type Resource, type Stack } from "./stacks.ts";
import { FROM_OUTSIDE, field, isFromOutside, outside } from "./values.ts";

const UNDECIDED = unknown("A condition depends on a parameter that has no default, or on the account or region.");

/** Works out intrinsic functions as far as the files allow, across stacks. A parameter is taken at its default. */
export class Evaluator {
  readonly #stacks: readonly Stack[];
  readonly #results = new Map<string, unknown>();
  /** The stacks that hold a choice which could not be decided. */
  readonly doubted: Set<Stack> = new Set();
  /** The stacks that each stack was seen to read from. */
  readonly imports: Map<Stack, Set<Stack>> = new Map();

  constructor(stacks: readonly Stack[]) {
    this.#stacks = stacks;
  }

  /** Undefined if that cannot be decided. */
  exists({ stack, declaration }: Resource): boolean | undefined {
    const condition = textOf(declaration.Condition);
    const own = condition === undefined ? true : this.#condition(stack, { Condition: condition });
    if (own === undefined) this.doubted.add(stack);
    return own && (stack.parent ? this.exists(stack.parent) : true);
  }

  property(resource: Resource, name: string): unknown {
    const declared = at(resource.declaration, "Properties", name);
    return this.#once(resource.stack, `${resource.logicalId}.${name}`, () => this.evaluate(resource.stack, declared));
  }

  attribute(resource: Resource, name: string): unknown {
    if (resource.type === NESTED_STACK && name !== REF) {
      return this.#output(resource.nested, name.replace("Outputs.", "")) ?? outside(`${resource.logicalId}.${name}`);
    }
    // Only the field that is asked for is evaluated: its neighbours may refer back to this resource.
    return attributeOf(resource, name, (first = "", ...rest) => field(this.property(resource, first), ...rest));
  }

  evaluate(stack: Stack, value: unknown): unknown {
    if (typeof value === "string") return this.#withDynamicReferences(value);
    if (Array.isArray(value))
      return value.map((item) => this.evaluate(stack, item)).filter((item) => item !== undefined);
    if (!isRecord(value)) return value ?? undefined;
    const entries = Object.entries(value);
    const [name = "", argument] = entries[0] ?? [];
    if (entries.length === 1 && (name === REF || name.startsWith("Fn::"))) return this.#call(stack, name, argument);
    const fields = entries.map(([key, item]) => [key, this.evaluate(stack, item)]);
    return Object.fromEntries(fields.filter(([, item]) => item !== undefined));
  }

  #call(stack: Stack, name: string, argument: unknown): unknown {
    if (name === "Fn::If") return this.#choose(stack, arrayOf(argument));
    if (name === "Fn::Sub") return this.#substitute(stack, [argument].flat());
    const given = this.evaluate(stack, argument);
    const source = `${stack.id} ${name} ${JSON.stringify(argument)}`;
    const result = this.#apply(stack, name, given, source);
    return typeof result === "string" ? this.#withDynamicReferences(result) : result;
  }

  #apply(stack: Stack, name: string, given: unknown, source: string): unknown {
    switch (name) {
      case REF:
        return this.#reference(stack, asText(given, source));
      case "Fn::GetAtt":
        return this.#reference(
          stack,
          [given]
            .flat()
            .map((part) => asText(part, source))
            .join("."),
        );
      case "Fn::ImportValue":
        return this.#import(stack, asText(given, source));
      case "Fn::GetStackOutput":
        return this.#stackOutput(stack, recordOf(given));
      case "Fn::FindInMap": {
        const keys = arrayOf(given)
          .slice(0, 3)
          .map((key) => asText(key, source));
        return this.evaluate(stack, at(stack.template.body.Mappings, ...keys)) ?? outside(source);
      }
    }
    const pure = PURE_FUNCTIONS.get(name);
    if (!pure) this.doubted.add(stack);
    return pure ? pure(given, source) : FROM_OUTSIDE;
  }

  /** `target` is a parameter, a logical id, or a logical id and an attribute. */
  #reference(stack: Stack, target: string): unknown {
    if (target.startsWith("AWS::")) return pseudoParameter(stack, target);
    const [id = "", ...attribute] = target.split(".");
    const resource = stack.resources.get(id);
    if (resource) return this.attribute(resource, attribute.join(".") || REF);
    return this.#parameter(stack, id);
  }

  #parameter(stack: Stack, name: string): unknown {
    const declared = recordOf(at(stack.template.body, "Parameters", name));
    const type = textOf(declared.Type) ?? "String";
    const passed = stack.parent && field(this.property(stack.parent, "Parameters"), name);
    const given = textOf(passed ?? declared.Default);
    const value = given !== undefined && type.startsWith("AWS::SSM::Parameter::Value") ? this.#stored(given) : given;
    if (!/List/.test(type)) return value ?? outside(`${stack.id}.${name}`);
    return value === undefined || isFromOutside(value) ? FROM_OUTSIDE : value.split(",").map((item) => item.trim());
  }

  /** A parameter in Systems Manager. A public one keeps its name, which tells what image it holds. */
  #stored(name: string): string {
    if (name.startsWith("/aws/service/")) return `resolve:ssm:${name}`;
    const declared = this.#stacks
      .flatMap((stack) => [...stack.resources.values()])
      .find((resource) => resource.type === "AWS::SSM::Parameter" && this.property(resource, "Name") === name);
    return textOf(declared && this.property(declared, "Value")) ?? outside(name);
  }

  #withDynamicReferences(text: string): string {
    return text.replace(/\{\{resolve:([\w-]+):([^{}]*)\}\}/g, (whole, service, key) =>
      service === "ssm" ? this.#stored(key.replace(/:\d+$/, "")) : outside(whole),
    );
  }

  #import(user: Stack, name: string): unknown {
    for (const stack of this.#stacks.filter((other) => other !== user)) {
      for (const [id, output] of Object.entries(recordOf(stack.template.body.Outputs))) {
        const exported = this.#once(stack, `export ${id}`, () => this.evaluate(stack, at(output, "Export", "Name")));
        if (exported === name) return this.#readFrom(user, stack, id);
      }
    }
    return outside(name);
  }

  #stackOutput(user: Stack, { StackName: name, OutputName: id }: Json): unknown {
    const isNamed = (stack: Stack): boolean =>
      stack.name ? stack.name === name : stack.template.file.endsWith(`${name}.template.json`);
    const stack = this.#stacks.find(isNamed);
    return (stack && this.#readFrom(user, stack, String(id))) ?? outside(`${name}.${id}`);
  }

  #readFrom(user: Stack, stack: Stack, output: string): unknown {
    this.imports.set(user, (this.imports.get(user) ?? new Set<Stack>()).add(stack));
    return this.#output(stack, output);
  }

  #output(stack: Stack | undefined, id: string): unknown {
    return (
      stack &&
      this.#once(stack, `output ${id}`, () => this.evaluate(stack, at(stack.template.body, "Outputs", id, "Value")))
    );
  }

  #substitute(stack: Stack, [template, variables]: readonly unknown[]): string {
    const source = `${stack.id} ${JSON.stringify(template)}`;
    const own = recordOf(this.evaluate(stack, variables));
    const pieces = asText(template, source)
      .split(/\$\{([^{}]*)\}/)
      .map((piece, index) => {
        if (index % 2 === 0) return piece;
        if (piece.startsWith("!")) return `\${${piece.slice(1)}}`;
        const name = piece.trim();
        return asText(Object.hasOwn(own, name) ? own[name] : this.#reference(stack, name), `${source} ${name}`);
      });
    return this.#withDynamicReferences(joined(pieces, "", source));
  }

  #choose(stack: Stack, [name, yes, no]: readonly unknown[]): unknown {
    const holds = this.#condition(stack, { Condition: name });
    if (holds !== undefined) return this.evaluate(stack, holds ? yes : no);
    this.doubted.add(stack);
    return UNDECIDED;
  }

  #condition(stack: Stack, condition: unknown): boolean | undefined {
    const [name, argument] = Object.entries(recordOf(condition))[0] ?? [];
    if (name === "Condition") {
      const declared = at(stack.template.body, "Conditions", String(argument));
      const result = this.#once(stack, `condition ${argument}`, () => this.#condition(stack, declared));
      return typeof result === "boolean" ? result : undefined;
    }
    if (name === "Fn::Equals") {
      const [a, b] = arrayOf(argument).map((side) => textOf(this.evaluate(stack, side)));
      if (a === undefined || b === undefined) return undefined;
      return a === b || (`${a}${b}`.includes("«") ? undefined : false);
    }
    const parts = arrayOf(argument).map((part) => this.#condition(stack, part));
    if (name === "Fn::Not") return parts[0] === undefined ? undefined : !parts[0];
    if (name !== "Fn::And" && name !== "Fn::Or") return undefined;
    const deciding = name === "Fn::Or";
    return parts.includes(deciding) ? deciding : parts.includes(undefined) ? undefined : !deciding;
  }

  /** Remembers a result. A value that depends on itself is unknown. */
  #once(stack: Stack, subject: string, evaluate: () => unknown): unknown {
    const key = `${stack.id} ${subject}`;
    if (!this.#results.has(key)) {
      this.#results.set(key, outside(key));
      this.#results.set(key, evaluate());
    }
    return this.#results.get(key);
  }
}

function pseudoParameter(stack: Stack, name: string): string | undefined {
  const { partition, region, account, dnsSuffix } = environmentOf(stack);
  const values = new Map([
    ["AWS::AccountId", account],
    ["AWS::Region", region],
    ["AWS::Partition", partition],
    ["AWS::URLSuffix", dnsSuffix],
    ["AWS::StackName", stack.name],
  ]);
  return name === "AWS::NoValue" ? undefined : (values.get(name) ?? pending(`${stack.id}.${name.slice(5)}`));
}
