import { useSandbox } from "../../support/sandbox.ts";

/** The suites share it. Each cluster has a spec file and a region of its own, so that it can tell what is its own. */
export const box = useSandbox();
