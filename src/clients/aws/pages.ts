interface UsualPage {
  readonly nextToken?: string;
  readonly NextToken?: string;
  readonly NextMarker?: string;
  readonly Marker?: string;
  readonly IsTruncated?: boolean;
}

/** IAM puts the next page in `Marker`. EFS uses that field to echo the current one, and has no `IsTruncated`. */
const nextOf = (page: UsualPage): string | undefined =>
  page.nextToken ?? page.NextToken ?? page.NextMarker ?? (page.IsTruncated ? page.Marker : undefined);

/**
 * The items of every page of a listing.
 *
 * @example allPages((nextToken) => eks.listNodegroups({ clusterName, nextToken }), (page) => page.nodegroups)
 */
export async function allPages<Page extends UsualPage, Item>(
  fetchPage: (token: string | undefined) => Promise<Page>,
  itemsOf: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let token: string | undefined;
  do {
    const page = await fetchPage(token);
    items.push(...(itemsOf(page) ?? []));
    token = nextOf(page);
  } while (token);
  return items;
}

/** For calls that take only so many ids at once. */
export function batchesOf<T>(items: readonly T[], size: number): T[][] {
  const count = Math.ceil(items.length / size);
  return Array.from({ length: count }, (_, index) => items.slice(index * size, (index + 1) * size));
}
