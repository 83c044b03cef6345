const fs = process.getBuiltinModule("node:fs");
const { basename, dirname, isAbsolute, join } = process.getBuiltinModule("node:path");
const { crc32 } = process.getBuiltinModule("node:zlib");

const SUM_BYTES = 4;
const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;

export interface Compiled {
  readonly file: string;
  readonly source: Buffer;
  readonly code: Buffer;
}

/** Where one installation keeps its compiled code for this Node. Nothing if it is to keep none. */
export function cacheFolderFor(installation: string, env: NodeJS.ProcessEnv): string | undefined {
  const inHome = env.HOME && join(env.HOME, process.platform === "darwin" ? "Library/Caches" : ".cache");
  const caches = process.platform === "win32" ? env.LOCALAPPDATA : env.XDG_CACHE_HOME || inHome;
  if (env.NODE_DISABLE_COMPILE_CACHE || !caches || !isAbsolute(caches) || !isOwn(caches)) return undefined;
  // V8 refuses code that was compiled under other flags, so each set has its own.
  const setting = [installation, process.execPath, ...process.execArgv, env.NODE_OPTIONS].join("\0");
  return join(caches, "hawser", "code", `${process.version}-${crc32(setting).toString(16)}`);
}

/** Under `sudo` the home may be another's. Root must neither run their code, nor leave files that they cannot remove. */
function isOwn(path: string): boolean {
  try {
    return fs.statSync(path).uid === (process.geteuid?.() ?? 0);
  } catch {
    return dirname(path) !== path && isOwn(dirname(path));
  }
}

/** V8 checks its own version and flags, but only the length of the source, and nothing of the code. */
function sumOf(source: Buffer, code: Buffer): number {
  return crc32(code, crc32(source));
}

/** The code that was compiled from this very source, if it is kept and whole. */
export function readCode(folder: string, file: string, source: Buffer): Buffer | undefined {
  try {
    const entry = fs.readFileSync(join(folder, basename(file)));
    const code = entry.subarray(0, -SUM_BYTES);
    return entry.readUInt32LE(code.length) === sumOf(source, code) ? code : undefined;
  } catch {
    return undefined;
  }
}

export function writeCode(folder: string, compile: () => readonly Compiled[]): void {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
    const all = compile();
    for (const each of all) writeEntry(folder, each);
    if (all[0]) removeUnused(folder, dirname(all[0].file));
  } catch {
    // A home that is full or read-only costs only time.
  }
}

/** No rename is needed: a reader that meets half a file finds the sum wrong, and compiles. */
function writeEntry(folder: string, { file, source, code }: Compiled): void {
  const sum = Buffer.alloc(SUM_BYTES);
  sum.writeUInt32LE(sumOf(source, code));
  fs.writeFileSync(join(folder, basename(file)), Buffer.concat([code, sum]));
}

/** The chunks of earlier releases, and the folders to which nothing has been added for a month. */
function removeUnused(folder: string, installation: string): void {
  const pathsIn = (parent: string): string[] => fs.readdirSync(parent).map((name) => join(parent, name));
  const gone = pathsIn(folder).filter((path) => !fs.existsSync(join(installation, basename(path))));
  const old = pathsIn(dirname(folder)).filter(
    (path) => path !== folder && Date.now() - fs.statSync(path).mtimeMs > KEPT_FOR_MS,
  );
  for (const path of [...gone, ...old]) fs.rmSync(path, { recursive: true, force: true });
}
