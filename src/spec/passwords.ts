/** The URL may be malformed, or cut short by YAML at a comma or a hash, so this hides all that could be a password. */
export function withoutPassword(text: string): string {
  const start = text.includes("://") ? text.indexOf("://") + 3 : 0;
  const [scheme, rest] = [text.slice(0, start), text.slice(start)];
  const at = rest.lastIndexOf("@");
  if (start > 0 && at < 0) return scheme + rest.replace(/^([^:/]*):(?!\d+(\/|$)).*/s, "$1:***");
  const hasPassword = at >= 0 && (start > 0 || (rest.slice(0, at).includes(":") && !rest.startsWith("arn:")));
  return hasPassword ? `${scheme}***${rest.slice(at)}` : text;
}
