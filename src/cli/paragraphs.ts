import { widthOf, wrap } from "./findings/wrap.ts";

/** Wraps prose at the terminal's width. Indented lines are values to copy, and stay whole. */
export function paragraphs(text: string, stream: NodeJS.WriteStream): string {
  return text.replace(/^\S.*$/gm, (line) => wrap(line, widthOf(stream)));
}
