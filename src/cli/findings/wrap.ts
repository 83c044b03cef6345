/** Breaks text between words. Every line starts with the indent. */
export function wrap(text: string, width: number, indent = ""): string {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(indent + word);
  }
  return lines.join("\n");
}

/** The width to wrap at. Text that goes to a pipe or a log is not wrapped, so that it can be searched. */
export function widthOf(stream: NodeJS.WriteStream): number {
  return stream.isTTY && stream.columns ? Math.min(stream.columns, 110) : Number.POSITIVE_INFINITY;
}
