import { generateKeyPairSync, type KeyObject, randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

export interface Keys {
  readonly authority: string;
  /** For 127.0.0.1. The API server and the daemon's webhooks share it. */
  readonly certificate: string;
  readonly privateKey: string;
  /** Verifies service account tokens. */
  readonly tokenKey: KeyObject;
  readonly adminToken: string;
}

/** Makes a cluster's secrets, and leaves them in its folder for the control plane to read. */
export async function createKeys(programs: string, folder: string): Promise<Keys> {
  const certify = (name: string, subject: string, ...flags: string[]): Promise<unknown> => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", `${name}.key`];
    const args = ["req", "-x509", "-days", "3650", "-subj", `/CN=${subject}`, "-out", `${name}.crt`, ...key, ...flags];
    return execa(join(programs, "openssl"), args, { cwd: folder });
  };
  await certify("ca", "kubernetes", "-addext", "keyUsage=critical,keyCertSign,digitalSignature");
  const extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE"].flatMap((text) => ["-addext", text]);
  await certify("server", "kube-apiserver", "-CA", "ca.crt", "-CAkey", "ca.key", ...extensions);
  const tokens = generateKeyPairSync("rsa", { modulusLength: 2048 });
  await writeFile(join(folder, "tokens.key"), tokens.privateKey.export({ type: "pkcs1", format: "pem" }));
  const adminToken = randomBytes(24).toString("hex");
  await writeFile(join(folder, "users.csv"), `${adminToken},eks:control-plane,eks,system:masters\n`);
  const read = (name: string): Promise<string> => readFile(join(folder, name), "utf8");
  return {
    authority: await read("ca.crt"),
    certificate: await read("server.crt"),
    privateKey: await read("server.key"),
    tokenKey: tokens.publicKey,
    adminToken,
  };
}

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

/** One that is its own authority, as a webhook or an issuer makes for these names. */
export async function selfSigned(programs: string, names: readonly string[]): Promise<Certificate> {
  const args = ["req", "-x509", "-days", "90", "-subj", "/CN=sandbox", "-noenc", "-keyout", "-"];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];
  const subjects = ["-addext", `subjectAltName=${names.map((name) => `DNS:${name.replace(/[^\w.*-]/g, "")}`)}`];
  const { stdout } = await execa(join(programs, "openssl"), [...args, ...key, ...subjects]);
  const start = stdout.indexOf("-----BEGIN CERTIFICATE");
  return { key: stdout.slice(0, start), cert: `${stdout.slice(start)}\n` };
}
