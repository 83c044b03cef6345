import { expect, test } from "vitest";
import { checkDesign } from "../../src/doctor/check-design.ts";
import { designOf } from "../support/examples.ts";

const network = { vpc: "vpc-0123456789abcdef0", subnets: ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2"] };
const controlPlane = { role: "arn:aws:iam::123456789012:role/cluster" };
const imported = { imported: true, account: "123456789012", kubernetes: "1.35", controlPlane, nodes: {} };

test.each([
  ["a new cluster, which gets a default", { network }, "10.200.0.0/16", "error"],
  ["a new cluster that names it", { network: { ...network, serviceCidr: "10.200.0.0/16" } }, "10.200.0.0/16", "fine"],
  ["an imported cluster", { ...imported, network }, "10.200.0.0/16", "undecided"],
  ["an imported IPv6 cluster", { ...imported, network: { ...network, ipFamily: "ipv6" } }, "fd31::/108", "undecided"],
  ["another's cluster", { existing: true }, "10.200.0.0/16", "undecided"],
])("NO_PROXY is judged by the range for Services of %s", async (_, spec, range, outcome) => {
  const proxy = { http_proxy: "http://proxy.example", no_proxy: `169.254.169.254,${range}` };
  const design = designOf({ ...spec, addons: { "aws-ebs-csi-driver": { config: { proxy } } } });
  const { findings, undecided } = await checkDesign(design, { locate: () => ({}), ignore: [] });
  const isError = findings.some(({ message }) => message.includes("lacks the service range"));
  const isOpen = undecided.some(({ rule, subject }) => rule === "proxy-incomplete" && subject.includes("ebs-csi"));
  expect(isError ? "error" : isOpen ? "undecided" : "fine").toBe(outcome);
});
