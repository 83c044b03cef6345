import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { request } from "undici";
import { waitFor } from "../../src/clients/wait.ts";
import type { Part, Trial } from "./part.ts";

const CHART = fileURLToPath(new URL("../../examples/platform/web", import.meta.url));

/** Its certificates are not trusted, and so count against none of the domain's limits. */
const STAGING = "https://acme-staging-v02.api.letsencrypt.org/directory";

/** As the spec's own Terraform, so that it goes with the cluster. */
const secretModule = (name: string, value: string) => `
resource "aws_secretsmanager_secret" "web" {
  name                    = "${name}"
  recovery_window_in_days = 0
}

resource "aws_secretsmanager_secret_version" "web" {
  secret_id     = aws_secretsmanager_secret.web.id
  secret_string = jsonencode({ value = "${value}" })
}

output "name" {
  value = aws_secretsmanager_secret.web.name
}
`;

/** The README's app gets its balancer, its record, its certificate and its secret. */
export function platform(cluster: string, zone: string): Part {
  const [host, value] = [`${cluster}.${zone}`, randomUUID()];
  const ownRecords = async ({ recordsIn }: Trial) => (await recordsIn(zone)).filter((name) => name.includes(cluster));
  return {
    keys: {
      loadBalancer: {},
      externalDns: { zones: [zone] },
      certManager: { zones: [zone], server: STAGING },
      externalSecrets: { secrets: [`${cluster}/*`] },
      terraform: "./secret",
      charts: { "shop/web": { chart: CHART, values: { host, secret: { $output: "terraform.name" } }, wait: 20 } },
    },
    files: { "secret/main.tf": secretModule(`${cluster}/web`, value) },
    dollarsAnHour: 0.05,
    async prove(trial) {
      const get = async (what: string) => JSON.parse(await trial.kubectl(["get", what, "-n", "shop", "-o", "json"]));
      if (atob((await get("secret/web")).data.value) !== value)
        throw new Error("The Secret shop/web does not hold what Secrets Manager does.");
      if (!atob((await get("secret/web-tls")).data["tls.crt"]).includes("BEGIN CERTIFICATE"))
        throw new Error("The Secret shop/web-tls holds no certificate.");
      if (!(await waitFor(async () => (await ownRecords(trial)).includes(`${host}.`), 5)))
        throw new Error(`external-dns made no record for ${host} in 5 minutes.`);
      // The sandbox's balancers have made-up names, and carry no traffic.
      if (trial.isReal) await requireServing((await get("ingress/web")).status.loadBalancer.ingress[0].hostname, host);
    },
    async proveGone(trial) {
      const left = await ownRecords(trial);
      if (left.length > 0) throw new Error(`Delete these records from ${zone} yourself: ${left.join(", ")}`);
    },
  };
}

async function requireServing(balancer: string, host: string) {
  const serves = async () => {
    const { statusCode, body } = await request(`http://${balancer}`, { headers: { host } });
    await body.dump();
    return statusCode === 200;
  };
  if (!(await waitFor(() => serves().catch(() => false), 10)))
    throw new Error(`${balancer} did not serve ${host} in 10 minutes.`);
}
