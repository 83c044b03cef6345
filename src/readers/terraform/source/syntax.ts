import type { Node } from "web-tree-sitter";
import { type Expression, type Loop, literal, type Step, UNREAD } from "./expression.ts";
import { childrenOf } from "./nodes.ts";
import { templateOf } from "./template-syntax.ts";

const ofType = (nodes: readonly Node[], type: string): Node[] => nodes.filter((node) => node.type === type);

/** An expression of the parser's tree, as plain data. */
export function expressionOf(node: Node | undefined): Expression {
  if (!node) return UNREAD;
  switch (node.type) {
    case "expression":
      return plainOf(node.text) ?? termOf(childrenOf(node));
    case "literal_value":
    case "template_expr":
    case "collection_value":
    case "operation":
    case "for_expr":
      return termOf(childrenOf(node));
    case "numeric_lit":
    case "bool_lit":
    case "null_lit":
      return literal(node.type === "numeric_lit" ? Number(node.text) : JSON.parse(node.text));
    case "string_lit":
    case "quoted_template":
    case "heredoc_template":
      return templateOf(node, { expression: expressionOf, loop: loopOf });
    case "variable_expr":
      return { kind: "name", name: node.text };
    case "tuple":
      return { kind: "tuple", items: ofType(node.children, "expression").map(expressionOf) };
    case "object":
      return { kind: "object", entries: ofType(node.children, "object_elem").map(entryOf) };
    case "function_call":
      return callOf(childrenOf(node));
    case "unary_operation":
    case "binary_operation":
      return operationOf(childrenOf(node));
    case "conditional":
      return choiceOf(ofType(node.children, "expression"));
    case "for_tuple_expr":
    case "for_object_expr":
      return forOf(childrenOf(node));
    default:
      return UNREAD;
  }
}

/** Most expressions are one word or one reference. Each step into the tree is a call of WebAssembly, which these spare. */
function plainOf(text: string): Expression | undefined {
  if (/^(true|false|null|0|[1-9]\d*|"[ !#&-[\]-~]*")$/.test(text)) return literal(JSON.parse(text));
  if (!/^[a-z_][\w-]*(\.[a-z_][\w-]*)+$/i.test(text)) return undefined;
  const [name = "", ...rest] = text.split(".");
  return {
    kind: "steps",
    from: { kind: "name", name },
    steps: rest.map((key) => ({ kind: "member", key: literal(key) })),
  };
}

/** The grammar lists a term, its parentheses and the steps after it side by side. */
function termOf(nodes: readonly Node[]): Expression {
  const [first, ...rest] = nodes.filter(({ type }) => type !== "(" && type !== ")");
  const from = expressionOf(first);
  return rest.length > 0 ? { kind: "steps", from, steps: rest.flatMap(stepsOf) } : from;
}

function stepsOf(node: Node): Step[] {
  const children = childrenOf(node);
  const member = (key: Expression): Step[] => [{ kind: "member", key }];
  if (node.type === "get_attr") return member(literal(children[1]?.text ?? ""));
  if (node.type === "new_index") return member(expressionOf(children[1]));
  if (node.type === "legacy_index") return member(literal(Number(node.text.slice(1))));
  if (node.type === "full_splat") return [{ kind: "splat", steps: children.slice(1).flatMap(stepsOf) }];
  if (node.type !== "attr_splat") return children.flatMap(stepsOf);
  // After `.*`, an index in brackets picks from the result, not from each item.
  const bracket = children.findIndex(({ text }) => text.startsWith("["));
  const end = bracket < 0 ? children.length : bracket;
  return [{ kind: "splat", steps: children.slice(1, end).flatMap(stepsOf) }, ...children.slice(end).flatMap(stepsOf)];
}

function entryOf(node: Node): [Expression, Expression] {
  const [key, value] = [node.firstChild ?? undefined, node.lastChild ?? undefined];
  const name = key?.text ?? "";
  return [/^[\p{L}_][\p{L}\d_-]*$/u.test(name) ? literal(name) : expressionOf(key), expressionOf(value)];
}

function callOf(nodes: readonly Node[]): Expression {
  const given = childrenOf(ofType(nodes, "function_arguments")[0]);
  const items = ofType(given, "expression").map(expressionOf);
  return { kind: "call", name: nodes[0]?.text ?? "", items, spreads: ofType(given, "ellipsis").length > 0 };
}

function operationOf(nodes: readonly Node[]): Expression {
  const at = nodes.findIndex(({ type }) => /^[-+*/%<>=!&|]+$/.test(type));
  const sides = [nodes.slice(0, at), nodes.slice(at + 1)].filter((side) => side.length > 0);
  return { kind: "operation", operator: nodes[at]?.type ?? "", items: sides.map(termOf) };
}

/** The grammar groups `a ? b : c ? d : e` from the left, and HCL from the right. */
function choiceOf([test, yes, no]: readonly Node[], otherwise = expressionOf(no)): Expression {
  const inner = test?.firstChild;
  if (inner?.type !== "conditional")
    return { kind: "choice", test: expressionOf(test), yes: expressionOf(yes), no: otherwise };
  const parts = ofType(inner.children, "expression");
  return choiceOf(parts, { kind: "choice", test: expressionOf(parts[2]), yes: expressionOf(yes), no: otherwise });
}

function loopOf(intro: Node | undefined): Loop {
  const nodes = childrenOf(intro);
  const names = ofType(nodes, "identifier").map(({ text }) => text);
  return {
    keyName: names.at(-2),
    valueName: names.at(-1) ?? "",
    collection: expressionOf(ofType(nodes, "expression")[0]),
  };
}

function forOf(nodes: readonly Node[]): Expression {
  const results = ofType(nodes, "expression").map(expressionOf);
  const [test] = ofType(nodes, "for_cond");
  return {
    kind: "for",
    loop: loopOf(ofType(nodes, "for_intro")[0]),
    key: results.at(-2),
    value: results.at(-1) ?? UNREAD,
    test: test && expressionOf(childrenOf(test)[1]),
    groups: ofType(nodes, "ellipsis").length > 0,
  };
}
