import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { must } from "./game.js";
import { packageDir, record, scratch } from "./repscope.js";

const run = promisify(execFile);

test("the packed package installs outside the checkout, where the example compiles and is recorded", async (t) => {
  const cwd = scratch(t);
  // The tests are running from dist, so it is built already and must not be rewritten under them.
  await run("npm", ["pack", "--ignore-scripts", "--pack-destination", cwd], { cwd: packageDir });
  const tarball = must(readdirSync(cwd)[0]);
  const { devDependencies } = JSON.parse(readFileSync(join(packageDir, "package.json"), "utf8")) as { devDependencies: Record<string, string> };
  const needed = Object.entries(devDependencies).filter(([name]) => /^@colyseus\/|^@types\/node$|^typescript$/.test(name));
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ type: "module", dependencies: Object.fromEntries(needed) }));
  await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`], { cwd });
  copyFileSync(join(packageDir, "example", "game.ts"), join(cwd, "game.ts"));
  await run("npx", ["--no", "--", "tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "game.ts"], { cwd });

  const recorder = await record(t);
  await run(process.execPath, ["game.js", recorder.address], { cwd });
  await recorder.stop();
  assert.deepEqual(recorder.rows("doctor").map(({ code }) => code), ["client-write"]);

  const required = await run(process.execPath, ["--input-type=commonjs", "-p", 'Object.keys(require("@repscope/colyseus")).join()'], { cwd });
  assert.equal(required.stdout.trim(), "recordClient,recordRoom");
});
