export * from "./compute.ts";
export * from "./fact.ts";
export * from "./facts.ts";
export * from "./identity.ts";
export * from "./kubernetes.ts";
export * from "./merge.ts";
export * from "./network.ts";
export * from "./reference.ts";
