import { BlockList, isIP } from "node:net";
import type { Environment } from "../../values/environment.ts";
import { HawserError } from "../../values/failure.ts";

/**
 * The proxy for a URL. NO_PROXY is read as Go reads it, so that Hawser, the engine and kubectl take the same route:
 * `example.com` covers its subdomains too, `.example.com` covers only them, and a CIDR covers literal addresses.
 */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = (env[variable] || env[variable.toLowerCase()])?.trim();
  const exemptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(/[,\s]+/);
  if (!value || exemptions.some((entry) => entry !== "" && exempts(entry, url))) return undefined;
  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  // The value may hold a password, so it is not shown.
  throw new HawserError(
    "input",
    `${variable} is not an HTTP URL. Write it as http://host:port, and percent-encode any punctuation in a password.`,
  );
}

function exempts(entry: string, url: URL): boolean {
  if (entry === "*") return true;
  const host = withoutBrackets(url.hostname);
  if (entry.includes("/")) return inRange(host, entry);
  const [, name = entry, port] = isIP(entry) ? [] : (/^(.+?)(?::(\d+))?$/.exec(entry) ?? []);
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const suffix = withoutBrackets(name).replace(/^\*\./, ".");
  return suffix.startsWith(".") ? host.endsWith(suffix) : host === suffix || host.endsWith(`.${suffix}`);
}

function inRange(host: string, cidr: string): boolean {
  const [base = "", bits] = cidr.split("/");
  const version = isIP(base);
  const prefix = Number.parseInt(bits ?? "", 10);
  if (version === 0 || version !== isIP(host) || !(prefix >= 0 && prefix <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(base, prefix, family);
  return range.check(host, family);
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}
