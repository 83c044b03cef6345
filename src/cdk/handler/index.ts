// The Lambda functions behind the constructs. They are bundled into one file at build time.
export { account } from "./account/account.ts";
export { nodes } from "./nodes/notices.ts";
export { handler } from "./objects/objects.ts";
