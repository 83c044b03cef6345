#!/usr/bin/env node
import { cacheFolderFor } from "./code-cache.ts";
import { Loader } from "./loader.ts";

const entry = process.getBuiltinModule("node:url").fileURLToPath(new URL("main.cjs", import.meta.url));
const cache = cacheFolderFor(entry, process.env);

if (cache) {
  const loader = new Loader(entry, cache);
  process.once("exit", () => loader.save());
  loader.require("./main.cjs");
} else {
  process.getBuiltinModule("node:module").createRequire(entry)(entry);
}
