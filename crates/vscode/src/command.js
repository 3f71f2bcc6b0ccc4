// Finds the `ipusim` command.

const { execFile } = require("node:child_process");
const os = require("node:os");
const path = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");

const settings = () => vscode.workspace.getConfiguration("ipusim");

function configured() {
  const root = vscode.workspace.workspaceFolders?.[0].uri.fsPath ?? os.homedir();
  const name = (settings().get("path") || "ipusim")
    .replace(/^~(?=[/\\])/, os.homedir())
    .replace("${workspaceFolder}", root);
  return name === path.basename(name) ? name : path.resolve(root, name);
}

async function complain(problem) {
  const fix =
    "Install it with `cargo install --path .` or `pip install .` in its checkout, or set `ipusim.path` to where it is.";
  const choice = await vscode.window.showErrorMessage(`${problem} ${fix}`, "Locate It", "Open Settings");
  if (choice === "Open Settings") await vscode.commands.executeCommand("workbench.action.openSettings", "ipusim.path");
  const [file] =
    (choice === "Locate It" && (await vscode.window.showOpenDialog({ title: "The ipusim command" }))) || [];
  if (file) await settings().update("path", file.fsPath, vscode.ConfigurationTarget.Global);
}

/** The command, if it works. Otherwise the user is told what to do. */
exports.findCommand = async () => {
  const command = configured();
  try {
    await promisify(execFile)(command, ["lsp", "--help"]);
    return command;
  } catch (error) {
    const problem =
      error.code === "ENOENT"
        ? `Cannot find the command \`${command}\`.`
        : typeof error.code === "number"
          ? `\`${command}\` has no \`lsp\` command, so it is too old, was built without it or is not ipusim.`
          : `Cannot start \`${command}\` (${error.code ?? error.signal}).`;
    void complain(problem);
    return undefined;
  }
};
