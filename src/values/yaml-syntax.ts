/** Slips in a line, which the parser's own message would not name. */
const SLIPS = [
  [/^\s*```/, "This line is a Markdown fence. Remove it, and the one at the end."],
  [/^\s*\/[/*]/, "JSON has no comments, and those of YAML start with #."],
  [/(^ *|:)\u00A0/, "This line has a no-break space, as pasted text may. Type a plain one."],
] as const;

/** The parser takes a lone carriage return for text. */
export function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** The cause of a parser's error at this line of the text, counted from 1. */
export function explainSyntaxError(error: { code: string; message: string }, text: string, lineNumber = 1): string {
  if (error.code === "TAB_AS_INDENT") return "This line is indented with a tab. YAML takes only spaces.";
  if (error.code === "TAG_RESOLVE_FAILED") return "A value that starts with ! is a YAML tag. Put it in quotes.";
  if (error.code === "RESOURCE_EXHAUSTION") return "Values are nested too deep here to be read.";
  const line = text.split("\n")[lineNumber - 1] ?? "";
  const slip = SLIPS.find(([form]) => form.test(line))?.[1];
  return slip ?? `This is not valid YAML or JSON: ${error.message.split("\n")[0]}.`;
}
