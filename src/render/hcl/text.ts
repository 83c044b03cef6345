const ESCAPES: Readonly<Record<string, string>> = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A run of the characters that open a template, before a brace or before an interpolation that follows this text. */
const OPENERS = /[$%]+(?=\{|$)/g;

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Doubling is the usual escape, and is sure only for one opener on its own. Longer runs take `escapeRun`. */
function escapeOpeners(text: string, beforeInterpolation: boolean, escapeRun: (run: string) => string): string {
  return text.replace(OPENERS, (run: string, offset: number) => {
    const atEnd = offset + run.length === text.length;
    if (atEnd) return beforeInterpolation ? escapeRun(run) : run;
    return run.length === 1 ? run + run : escapeRun(run);
  });
}

/** Text for the inside of a quoted string. */
export function quotedText(text: string, beforeInterpolation: boolean): string {
  const escaped = text.replace(
    /[\\"\p{Cc}\u2028\u2029\uFEFF]/gu,
    (character) => ESCAPES[character] ?? unicodeEscape(character),
  );
  return escapeOpeners(escaped, beforeInterpolation, (run) => [...run].map(unicodeEscape).join(""));
}

/** Text for a template file, which knows no backslash escapes. */
export function templateText(text: string, beforeInterpolation: boolean): string {
  return escapeOpeners(text, beforeInterpolation, (run) => `\${"${run}"}`);
}
