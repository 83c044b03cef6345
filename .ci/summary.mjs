// Prints the slowest test files, the count of applies, and CI's last line.
// A skipped test counts as failed, and so does a run that broke outside any test.
import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";

const [failedSteps, testsExit] = process.argv.slice(2).map(Number);
const report = existsSync("reports/tests.json") ? JSON.parse(readFileSync("reports/tests.json", "utf8")) : {};
const { numPassedTests: passed = 0, numTotalTests: total = 0 } = report;
const failed = failedSteps + Math.max(total - passed, testsExit === 0 && total > 0 ? 0 : 1);

const seconds = ({ startTime, endTime }) => Math.round((endTime - startTime) / 1000);
const slowest = (report.testResults ?? []).toSorted((a, b) => seconds(b) - seconds(a)).slice(0, 12);
for (const file of slowest)
  process.stdout.write(`${String(seconds(file)).padStart(5)} s  ${relative(".", file.name)}\n`);

process.stdout.write(`${readFileSync("reports/applies").length} applies were started\n`);
process.stdout.write(`${passed} passed, ${failed} failed\n`);
process.exitCode = failed > 0 ? 1 : 0;
