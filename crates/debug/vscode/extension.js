// A manifest can only name a program inside the extension, so this points VS Code at `ipusim dap`.

const vscode = require("vscode");

exports.activate = (context) => {
  const createDebugAdapterDescriptor = () =>
    new vscode.DebugAdapterExecutable(vscode.workspace.getConfiguration("ipusim").get("path"), ["dap"]);
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("ipusim", { createDebugAdapterDescriptor }),
  );
};
