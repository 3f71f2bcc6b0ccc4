// Joins VS Code to the `ipusim` command: `lsp` for editing, `dap` for debugging and `test` for testing.

const vscode = require("vscode");

const { registerDebugging } = require("./debugging");
const { Server } = require("./server");
const { registerTesting } = require("./testing");

let server;

/** VS Code knows no TOML. An extension that does keeps its files. */
async function colourIfCase(document) {
  const isUnclaimed = document.languageId === "plaintext" && document.fileName.endsWith(".toml");
  if (isUnclaimed && (await server.cases(document.uri)).length > 0 && !document.isClosed)
    await vscode.languages.setTextDocumentLanguage(document, "ipusim-case");
}

exports.activate = (context) => {
  server = new Server();
  const forActiveFile = (action) => async () => {
    const document = vscode.window.activeTextEditor?.document;
    const cases = document && (await server.cases(document.uri));
    if (!cases?.length)
      return void vscode.window.showInformationMessage("No case names this file. `ipusim init SOURCE` writes one.");
    const chosen = await action(cases);
    if (chosen && (!document.isDirty || (await document.save()))) await server.run(document.uri, chosen.uri);
  };
  context.subscriptions.push(
    ...registerDebugging(server),
    ...registerTesting(server),
    vscode.commands.registerCommand("ipusim.restart", () => server.restart()),
    vscode.commands.registerCommand(
      "ipusim.runThisCase",
      forActiveFile((cases) => cases[0]),
    ),
    vscode.commands.registerCommand(
      "ipusim.chooseCase",
      forActiveFile((cases) =>
        vscode.window.showQuickPick(cases, { title: "The case that gives this file its defines and its data" }),
      ),
    ),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("ipusim.path") && server.restart(),
    ),
    server.onDidStart(() => vscode.workspace.textDocuments.forEach(colourIfCase)),
    vscode.workspace.onDidOpenTextDocument(colourIfCase),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.restart()),
  );
  server.restart();
};

exports.deactivate = () => server.stop();
