/** Control characters but the tab and the line feed, those that reorder text, and Unicode's own line breaks. */
const STEERING = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/**
 * Names come from files and clusters that others wrote, and must not steer the terminal or read as something else.
 * The escapes are those of JSON, so a JSON document keeps its meaning.
 */
export function visible(text: string): string {
  return text.replace(STEERING, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The same for a name or a sentence, where a line break could pass for a line of Hawser's own. */
export function visibleLine(text: string): string {
  return visible(text).replace(/[\t\n]/g, " ");
}
