import { createProgram } from "./program.ts";
import { reportFailure } from "./report-failure.ts";

// A reader such as `head` closes the pipe early, and a closed terminal fails writes. Neither may end an apply half way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
}

async function main(): Promise<void> {
  try {
    await createProgram().parseAsync();
  } catch (error) {
    process.exitCode = await reportFailure(error);
  }
}

void main();
