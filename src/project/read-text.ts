import { existsSync, readFileSync, statSync } from "node:fs";
import { HawserError, messageOf } from "../values/failure.ts";

/** A user's file as text. `missing` is the cure to name if it does not exist. */
export function readText(file: string, limit: number, missing = ""): string {
  return decodeText(readBytes(file, limit, missing), file);
}

export function readBytes(file: string, limit: number, missing = ""): Buffer {
  const stats = existsSync(file) && statSync(file);
  if (!stats) throw new HawserError("input", `${file} does not exist. ${missing}`.trim());
  if (stats.isDirectory()) throw new HawserError("input", `${file} is a folder. Name a file.`);
  if (stats.size > limit) throw new HawserError("input", `${file} is over ${limit / 1e6} MB, which is the limit.`);
  try {
    return readFileSync(file);
  } catch (error) {
    throw new HawserError("input", `${file} cannot be read: ${messageOf(error)}.`);
  }
}

export function decodeText(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new HawserError("input", `${file} cannot be read: it is not UTF-8 text. Save it as UTF-8.`);
  }
}
