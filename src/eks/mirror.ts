/** An image's place in a mirror. It keeps its registry's name, so that two registries' images never meet. */
export function mirrored(mirror: string, image: string): string {
  return `${mirror}/${image}`;
}

/** Each image under the mirror that a text names, with the image that it must be a copy of. */
export function mirroredIn(text: string, mirror: string): Array<{ readonly from: string; readonly to: string }> {
  const originals = text
    .split(mirrored(mirror, ""))
    .slice(1)
    .flatMap((rest) => /^[\w./:@-]+/.exec(rest) ?? []);
  return [...new Set(originals)].sort().map((from) => ({ from, to: mirrored(mirror, from) }));
}
