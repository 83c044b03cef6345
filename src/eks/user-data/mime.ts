export interface MimePart {
  readonly type: string;
  readonly body: string;
  /** The body holds placeholders or tokens, so it must stay readable. */
  readonly verbatim?: boolean;
}

const BOUNDARY = "hawser-boundary";

/**
 * Whether text survives as it is. A line of dashes could pass for a boundary, ours or the one that EKS picks when it
 * merges parts; MIME limits a line's length; and Terraform normalizes Unicode.
 */
export function isPlainText(text: string): boolean {
  return !/[^\t\n -~]|^--|^.{999}/m.test(text) && !text.includes(BOUNDARY);
}

function formatPart(part: MimePart): string {
  const head = `--${BOUNDARY}\nContent-Type: ${part.type}\n`;
  if (part.verbatim || isPlainText(part.body)) return `${head}\n${part.body}\n`;
  const lines = Buffer.from(part.body)
    .toString("base64")
    .replace(/.{76}(?=.)/g, "$&\n");
  return `${head}Content-Transfer-Encoding: base64\n\n${lines}\n`;
}

export function multipart(parts: readonly MimePart[]): string {
  const head = `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${BOUNDARY}"\n\n`;
  return `${head}${parts.map(formatPart).join("")}--${BOUNDARY}--\n`;
}
