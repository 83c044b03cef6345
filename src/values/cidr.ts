import ipaddr from "ipaddr.js";

/** A range of IPv4 or IPv6 addresses. */
export interface Cidr {
  readonly family: "ipv4" | "ipv6";
  /** Its first address as a number. Only this file does arithmetic on it. */
  readonly start: bigint;
  readonly prefix: number;
}

const BITS = { ipv4: 32, ipv6: 128 } as const;

/** Reads a range, or one address as a range of its own. Host bits are dropped. */
export function parseCidr(text: string | undefined): Cidr | undefined {
  if (text === undefined) return undefined;
  const [, host = "", length] = /^([\da-f.:]+)(?:\/(\d{1,3}))?$/i.exec(text) ?? [];
  const bytes = bytesOf(host);
  if (!bytes) return undefined;
  const family = bytes.length === 4 ? "ipv4" : "ipv6";
  const prefix = Number(length ?? BITS[family]);
  if (prefix > BITS[family]) return undefined;
  const number = bytes.reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
  return { family, prefix, start: number - (number % sizeOf({ family, prefix })) };
}

/** The library also takes the forms of inet_aton, such as 10.1, which AWS does not. */
function bytesOf(host: string): number[] | undefined {
  if (host.includes(":")) return ipaddr.IPv6.isValid(host) ? ipaddr.IPv6.parse(host).toByteArray() : undefined;
  const parts = host.split(".");
  const isByte = (part: string): boolean => /^(0|[1-9]\d*)$/.test(part) && Number(part) < 256;
  return parts.length === 4 && parts.every(isByte) ? parts.map(Number) : undefined;
}

function sizeOf({ family, prefix }: Omit<Cidr, "start">): bigint {
  return 1n << BigInt(BITS[family] - prefix);
}

export function cidrSize(cidr: Cidr): number {
  return Number(sizeOf(cidr));
}

/** Address number `index` of a range, counted from 0. */
export function hostAt({ family, start }: Cidr, index: number): string {
  const digits = (start + BigInt(index)).toString(16).padStart(BITS[family] / 4, "0");
  return ipaddr.fromByteArray([...Buffer.from(digits, "hex")]).toString();
}

export function formatCidr(cidr: Cidr): string {
  return `${hostAt(cidr, 0)}/${cidr.prefix}`;
}

export function cidrContains(outer: Cidr, inner: Cidr): boolean {
  const offset = inner.start - outer.start;
  return outer.family === inner.family && outer.prefix <= inner.prefix && offset >= 0n && offset < sizeOf(outer);
}

export function cidrsOverlap(a: Cidr, b: Cidr): boolean {
  return cidrContains(a, b) || cidrContains(b, a);
}

/** Part number `index` of a range that is cut into `2 ** bits` equal parts. */
export function subnetOf({ family, start, prefix: whole }: Cidr, bits: number, index: number): Cidr {
  const prefix = whole + bits;
  return { family, prefix, start: start + BigInt(index) * sizeOf({ family, prefix }) };
}

/** The order of addresses, for sorting. */
export function compareCidrs(a: Cidr, b: Cidr): number {
  return Number(a.start > b.start) - Number(a.start < b.start);
}
