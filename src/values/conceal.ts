/** Shorter values, such as `prod` or `true`, would be found in every other sentence. */
const SHORTEST = 6;

const PASSWORD_IN_URL = /\/\/[^\s/"]*:[^\s/"]*@/g;

/**
 * Masks secrets in text. Hawser's own words never hold one, but the engine, AWS and the cluster do not know what is
 * secret, and may quote it, also inside JSON.
 */
export function concealer(secrets: readonly string[]): (text: string) => string {
  const forms = secrets
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= SHORTEST)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  // A line may have been wrapped or indented at any space.
  const patterns = [...new Set(forms)].map((form) =>
    form.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/\s+/g, "\\s+"),
  );
  const anySecret = patterns.length > 0 ? new RegExp(patterns.join("|"), "g") : undefined;
  return (text) => (anySecret ? text.replace(anySecret, "***") : text).replace(PASSWORD_IN_URL, "//***@");
}
