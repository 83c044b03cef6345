// kubectl and Helm read YAML 1.1, where `0644` is octal and `off` is false. The spec itself is YAML 1.2.

export function kubernetesBoolean(text: string): boolean | undefined {
  if (/^(y|Y|[yY]es|YES|[oO]n|ON)$/.test(text)) return true;
  return /^(n|N|[nN]o|NO|[oO]ff|OFF)$/.test(text) ? false : undefined;
}

/** A version such as 1.30, or an account that starts with a zero: as numbers they would lose a digit. */
const LOSES_A_DIGIT = /^(\d+\.\d+0|0\d{11})$/;

/**
 * What they make of a value with no quotes, given what YAML 1.2 made of it. A number's text is normalized, unless it was
 * likelier meant as text, which is then left for the reader of the values to name.
 */
export function kubernetesScalar(text: string, read: unknown): { readonly value: unknown; readonly text: string } {
  const [, sign, digits] = /^([-+]?)(\d[\d_]*|0b[01_]+|0x[\dA-Fa-f_]+)$/.exec(text) ?? [];
  const whole = digits && Number(digits.replaceAll("_", "").replace(/^0([0-7]+)$/, "0o$1")) * (sign === "-" ? -1 : 1);
  const value = typeof whole === "number" ? whole : (kubernetesBoolean(text) ?? read);
  return { value, text: Number.isFinite(value) && !LOSES_A_DIGIT.test(text) ? String(value) : text };
}
