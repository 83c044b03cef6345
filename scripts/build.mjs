// tsdown's own command prints a deprecation warning on Node 20. Its API does not.
import { existsSync } from "node:fs";
import { build } from "tsdown";

// The library's types take most of the time, and running the code does not need them fresh.
const keepsTypes = process.argv.includes("--keep-types") && existsSync("dist/index.d.ts");

await build({ logLevel: "warn", filter: keepsTypes ? "code" : undefined });
