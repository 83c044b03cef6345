import { execa } from "execa";

/** Tests run the built command, as users do. */
export default async function build() {
  if (process.env.HAWSER_TEST_BUILT) return;
  await execa(process.execPath, ["scripts/build.mjs", "--keep-types"], { stdio: "inherit" });
  process.env.HAWSER_TEST_BUILT = "1";
}
