export interface Part {
  readonly contentType?: string | undefined;
  /** Left out if it is not known yet. */
  readonly content?: string | undefined;
}

export function isMime(text: string): boolean {
  return /^(MIME-Version|Content-Type):/i.test(text);
}

/** The leaves of a multipart document, or why it is not one. Lines end in a bare line feed. */
export function mimeParts(text: string): Part[] | string {
  const { header, body } = splitHeaders(text);
  const contentType = header("Content-Type");
  if (!contentType?.toLowerCase().startsWith("multipart/")) {
    const isBase64 = header("Content-Transfer-Encoding")?.toLowerCase() === "base64";
    return [{ contentType, content: isBase64 ? Buffer.from(body, "base64").toString() : body }];
  }
  const [, quoted, bare] = /boundary=(?:"([^"]+)"|([^\s;]+))/i.exec(contentType) ?? [];
  const sections = sectionsOf(body, `--${quoted ?? bare}`);
  if (sections.length === 0) return "no part starts with the MIME boundary";
  const parts = sections.map(mimeParts);
  return parts.find((part) => typeof part === "string") ?? (parts as Part[][]).flat();
}

function sectionsOf(body: string, boundary: string): string[] {
  const sections: string[][] = [];
  for (const line of body.split("\n")) {
    if (line.trimEnd() === `${boundary}--`) break;
    if (line.trimEnd() === boundary) sections.push([]);
    else sections.at(-1)?.push(line);
  }
  return sections.map((lines) => lines.join("\n"));
}

function splitHeaders(text: string): { header: (name: string) => string | undefined; body: string } {
  const head = /^(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*)*/.exec(text)?.[0] ?? "";
  const unfolded = head.replaceAll(/\n[ \t]+/g, " ");
  return {
    header: (name) => new RegExp(`^${name}:(.*)$`, "im").exec(unfolded)?.[1]?.trim(),
    body: text.slice(head.length).replace(/^\n/, ""),
  };
}
