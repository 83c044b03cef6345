// tsdown's own command prints a deprecation warning on Node 20. Its API does not.
import { build } from "tsdown";

await build({ logLevel: "warn" });
