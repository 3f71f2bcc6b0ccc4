// Starts `ipusim dap`, with or without a launch file.

const path = require("node:path");
const vscode = require("vscode");

const { findCommand } = require("./command");

/** It stops at the entry unless a breakpoint could stop it. */
function launching(name, file) {
  const stopOnEntry = !vscode.debug.breakpoints.some((breakpoint) => breakpoint.enabled);
  return { type: "ipusim", request: "launch", name, files: [file], stopOnEntry };
}

/** A case of the open file. A source with none runs alone, and with no such file any case will do. */
async function choose(server) {
  const document = vscode.window.activeTextEditor?.document;
  let cases = document ? await server.cases(document.uri) : [];
  if (cases.length === 0 && document?.languageId === "ipu-asm" && !document.isUntitled) {
    return launching(path.basename(document.fileName), document.fileName);
  }
  if (cases.length === 0) cases = await server.cases();
  if (cases.length === 0)
    return void vscode.window.showErrorMessage("There is nothing to debug. Open a saved source or a case.");
  const chosen =
    cases.length === 1 ? cases[0] : await vscode.window.showQuickPick(cases, { title: "Debug which case?" });
  return chosen && launching(chosen.label, chosen.uri.fsPath);
}

/** In a remote workspace VS Code takes a `file:` link to mean the user's own machine, so a command follows it. */
function relinkError(message) {
  const error = message.body?.error;
  if (error?.url)
    error.url = `command:ipusim.showError?${encodeURIComponent(encodeURIComponent(JSON.stringify([error.url])))}`;
}

function showError(url) {
  const uri = vscode.Uri.parse(url);
  const line = Number(uri.fragment.replace("L", "")) - 1;
  return vscode.window.showTextDocument(uri.with({ fragment: "" }), { selection: new vscode.Range(line, 0, line, 0) });
}

/** VS Code's own choice of what to evaluate would cut `$a2:3` at the colon. */
function provideEvaluatableExpression(document, position) {
  const range = document.getWordRangeAtPosition(position, /[$.]?\\?\w+(:\d+|\.\w+)?/);
  return range && new vscode.EvaluatableExpression(range);
}

exports.launching = launching;

exports.registerDebugging = (server) => {
  async function provideDebugConfigurations(folder) {
    const cases = (await server.cases()).filter(
      ({ uri }) => vscode.workspace.getWorkspaceFolder(uri)?.index === folder?.index,
    );
    const listed = cases.map(({ label, uri }) => launching(label, vscode.workspace.asRelativePath(uri, false)));
    return [...listed, launching("The open file", "${file}")].map((launch) => ({ ...launch, stopOnEntry: true }));
  }

  async function resolveDebugConfiguration(_, given) {
    if (!(await findCommand())) return undefined;
    if (given.files) return given;
    const chosen = await choose(server);
    return chosen && { ...chosen, ...given };
  }

  function resolveDebugConfigurationWithSubstitutedVariables(folder, launch) {
    const root = folder ?? vscode.workspace.workspaceFolders?.[0];
    return root ? { ...launch, cwd: path.resolve(root.uri.fsPath, launch.cwd ?? "") } : launch;
  }

  const provider = {
    provideDebugConfigurations,
    resolveDebugConfiguration,
    resolveDebugConfigurationWithSubstitutedVariables,
  };
  const createDebugAdapterDescriptor = async () => new vscode.DebugAdapterExecutable(await findCommand(), ["dap"]);
  const createDebugAdapterTracker = () => ({ onDidSendMessage: relinkError });
  return [
    vscode.languages.registerEvaluatableExpressionProvider("ipu-asm", { provideEvaluatableExpression }),
    vscode.commands.registerCommand("ipusim.showError", showError),
    vscode.debug.registerDebugAdapterTrackerFactory("ipusim", { createDebugAdapterTracker }),
    vscode.debug.registerDebugConfigurationProvider("ipusim", provider),
    vscode.debug.registerDebugConfigurationProvider(
      "ipusim",
      { provideDebugConfigurations },
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    vscode.debug.registerDebugAdapterDescriptorFactory("ipusim", { createDebugAdapterDescriptor }),
  ];
};
