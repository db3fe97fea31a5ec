// Node loads this before Jest or Vitest. When the runner prints its summary, this lists the same
// tests in a CTRF file. It prints nothing, and whatever goes wrong here only leaves the file out.
"use strict";

const fs = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");

const POLL_MS = 10;

function quietly(action) {
  try {
    action();
  } catch {}
}

function before(prototype, name, listener) {
  const original = prototype[name];
  if (typeof original !== "function") return;
  prototype[name] = function (...values) {
    quietly(() => listener(...values));
    return original.apply(this, values);
  };
}

function writer({ root, folder }) {
  let runs = 0;
  return (found) => {
    const tests = Array.from(found, ({ file, ...test }) => ({
      ...test,
      filePath: path.relative(root, file).split(path.sep).join("/"),
    }));
    const name = `${process.pid}-${Date.now()}-${runs++}.json`;
    fs.writeFileSync(path.join(folder, name), JSON.stringify({ results: { tests } }));
  };
}

function statusOf(state, isExpectedToFail) {
  if (state === "failed" || state === "fail") return "failed";
  return (state === "passed" || state === "pass") && !isExpectedToFail ? "passed" : "skipped";
}

function* jestTests(results) {
  for (const { testFilePath, testResults } of results.testResults) {
    for (const test of testResults) {
      yield {
        file: testFilePath,
        name: [...test.ancestorTitles, test.title].join(" › "),
        status: statusOf(test.status, test.failing),
        flaky: test.invocations > 1,
      };
    }
  }
}

function* vitestTests(file, tasks, above) {
  for (const task of tasks) {
    const names = [...above, task.name];
    if (task.type === "suite") {
      yield* vitestTests(file, task.tasks, names);
    } else {
      const { state, retryCount } = task.result || {};
      const status = statusOf(state, task.fails);
      yield { file, name: names.join(" > "), status, flaky: retryCount > 0 };
    }
  }
}

function followJest(write) {
  const load = Module._load;
  Module._load = function loadAndFollow(request, ...others) {
    const loaded = load.call(this, request, ...others);
    if (request === "@jest/reporters") {
      if (Module._load === loadAndFollow) Module._load = load;
      quietly(() => {
        const { prototype } = loaded.SummaryReporter;
        before(prototype, "onRunComplete", (_, results) => write(jestTests(results)));
      });
    }
    return loaded;
  };
}

async function followVitest(home, write) {
  // Version 4.1 moved the reporters, and warns whoever imports them from their old place.
  const entry = ["node.js", "reporters.js"]
    .map((name) => path.join(home, "dist", name))
    .find((file) => /\bDefaultReporter\b/.test(fs.readFileSync(file, "utf8")));
  const { DefaultReporter } = await import(pathToFileURL(entry).href);
  before(Object.getPrototypeOf(DefaultReporter.prototype), "reportSummary", (files) =>
    write(files.flatMap((file) => [...vitestTests(file.filepath, file.tasks, [])])),
  );
}

function start() {
  const program = fs.realpathSync(process.argv[1]);
  const [, runner] = /^(jest|vitest)\.m?js$/.exec(path.basename(program)) || [];
  if (!runner) return;
  const given = JSON.parse(process.env.TRUEGREEN_NAMES);
  // Tests, and the programs that they start, get the variables that they would have had.
  delete process.env.TRUEGREEN_NAMES;
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(given.option, "").trim();
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  if (runner === "jest") return followJest(writer(given));
  // Vitest sets this once it has loaded its own modules, whose order must stay as it is.
  const timer = setInterval(() => {
    if (!process.env.VITEST) return;
    clearInterval(timer);
    followVitest(path.dirname(program), writer(given)).catch(() => {});
  }, POLL_MS).unref();
}

quietly(start);
