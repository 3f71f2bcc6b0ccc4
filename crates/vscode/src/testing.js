// Lists the cases in the Test Explorer, and runs them with `ipusim test`.

const { execFile } = require("node:child_process");
const path = require("node:path");
const vscode = require("vscode");

const { findCommand } = require("./command");
const { launching } = require("./debugging");

/** Each combination's parameters. A case gets combinations as children when it is run. */
const parameters = new WeakMap();

const firstLine = new vscode.Range(0, 0, 0, 0);

/** The reports of one case or combination. If there are none, it throws what the command said. */
function test(command, item, token) {
  const params = Object.entries(parameters.get(item) ?? {}).map(([name, value]) => `--param=${name}=${value}`);
  const options = { cwd: path.dirname(item.uri.fsPath), maxBuffer: Infinity };
  return new Promise((resolve, reject) => {
    const child = execFile(
      command,
      ["test", item.uri.fsPath, "--json", ...params],
      options,
      (error, stdout, stderr) => {
        cancelling.dispose();
        try {
          resolve(JSON.parse(stdout));
        } catch {
          reject(new Error(stderr || error?.message));
        }
      },
    );
    const cancelling = token.onCancellationRequested(() => child.kill());
  });
}

function messages(report, item) {
  const at = (text, file, line) => {
    const message = new vscode.TestMessage(text);
    const known = file && path.isAbsolute(file);
    message.location = known
      ? new vscode.Location(vscode.Uri.file(path.normalize(file)), new vscode.Position(line - 1, 0))
      : new vscode.Location(item.uri, firstLine);
    return message;
  };
  const finding = ({ kind, message, notes, file, line }) =>
    at([`${kind}: ${message}`, ...notes].join("\n"), file, line);
  const difference = (it) =>
    `[${it.index}]: expected 0x${it.expected_bits.toString(16)}, found 0x${it.actual_bits.toString(16)}`;
  const mismatch = (it) =>
    at([`\`${it.name}\` differs in ${it.differing} of ${it.total} elements`, ...it.first.map(difference)].join("\n"));
  const all = [
    ...report.findings.filter((it) => it.severity === "error").map(finding),
    ...report.mismatches.map(mismatch),
  ];
  return all.length > 0 ? all : [at(report.error ?? report.status)];
}

function record(run, item, report) {
  const outcome = report.status === "refused" ? "refused" : `${report.status}, ${report.cycles} cycles`;
  const name = item.parent ? `${item.parent.label}[${item.label}]` : item.label;
  run.appendOutput(`${name}: ${outcome}\r\n`, undefined, item);
  const hazards = report.hazards ?? [];
  hazards.forEach(({ kind, message }) => run.appendOutput(`  hazard ${kind}: ${message}\r\n`, undefined, item));
  const brief = report.status === "passed" ? `${report.cycles} cycles` : report.status;
  item.description = [brief, ...new Set(hazards.map(({ kind }) => kind))].join(", ");
  if (report.status === "passed") run.passed(item);
  else if (report.status === "refused") run.errored(item, messages(report, item));
  else run.failed(item, messages(report, item));
}

exports.registerTesting = (server) => {
  const controller = vscode.tests.createTestController("ipusim", "ipusim");

  async function list() {
    const item = ({ label, uri }) =>
      controller.items.get(uri.toString()) ??
      Object.assign(controller.createTestItem(uri.toString(), label, uri), { range: firstLine });
    controller.items.replace((await server.cases()).map(item));
  }

  function combination(parent, params) {
    const label = Object.entries(params)
      .map((pair) => pair.join("="))
      .join(",");
    const child = controller.createTestItem(label, label, parent.uri);
    parameters.set(child, params);
    return child;
  }

  const requested = ({ include, exclude }) =>
    (include ?? [...controller.items].map(([, item]) => item)).filter((item) => !exclude?.includes(item));

  async function runTests(request, token) {
    const command = await findCommand();
    if (!command) return;
    const run = controller.createTestRun(request);
    const items = requested(request);
    items.forEach((item) => run.enqueued(item));
    for (const item of items) {
      if (token.isCancellationRequested) break;
      run.started(item);
      try {
        const reports = await test(command, item, token);
        const children = reports.length > 1 ? reports.map((report) => combination(item, report.params ?? {})) : [];
        item.children.replace(children);
        reports.forEach((report, index) => record(run, children[index] ?? item, report));
        if (reports.length === 0) run.skipped(item);
        if (children.length > 0 && reports.every((report) => report.status === "passed")) run.passed(item);
        else if (children.length > 0) run.failed(item, []);
      } catch (error) {
        if (!token.isCancellationRequested) run.errored(item, new vscode.TestMessage(error.message));
      }
    }
    run.end();
  }

  /** Debugs the first, with the sanitizers on as they are in a test. */
  async function debugTest(request) {
    const [item] = requested(request);
    if (!item) return;
    const launch = { ...launching(item.label, item.uri.fsPath), check: true, params: parameters.get(item) };
    await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(item.uri), launch);
  }

  controller.refreshHandler = list;
  controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, runTests, true);
  controller.createRunProfile("Debug", vscode.TestRunProfileKind.Debug, debugTest, true);
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.toml");
  // The server hears of the same change a moment later.
  let pending;
  const listSoon = () => {
    clearTimeout(pending);
    pending = setTimeout(list, 1000);
  };
  return [
    controller,
    watcher,
    watcher.onDidCreate(listSoon),
    watcher.onDidChange(listSoon),
    watcher.onDidDelete(listSoon),
    server.onDidStart(list),
  ];
};
