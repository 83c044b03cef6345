// tsdown's own command prints a deprecation warning on Node 20. Its API does not.
import { build } from "tsdown";

// The library's types take four fifths of the time, and running the code does not need them.
await build({ logLevel: "warn", filter: process.argv.includes("--keep-types") ? "code" : undefined });
