// The language server, which also knows where the cases are.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const { findCommand } = require("./command");

exports.Server = class {
  /** A promise of the client, or of nothing if the command is missing. */
  #client = Promise.resolve();
  #output = vscode.window.createOutputChannel("ipusim");
  #started = new vscode.EventEmitter();
  onDidStart = this.#started.event;

  async restart() {
    this.#client = this.stop().then(() => this.#start());
    if (await this.#client) this.#started.fire();
  }

  async #start() {
    const command = await findCommand();
    if (!command) return undefined;
    // The server tells cases from other TOML files, and the headers of assembly from those of C.
    const documentSelector = [
      { language: "ipu-asm", scheme: "file" },
      { language: "ipu-asm", scheme: "untitled" },
      { pattern: "**/*.{toml,h,hpp}", scheme: "file" },
    ];
    const client = new LanguageClient(
      "ipusim",
      { command, args: ["lsp"] },
      { documentSelector, outputChannel: this.#output },
    );
    // The client shows its own failures.
    return client.start().then(
      () => client,
      () => undefined,
    );
  }

  async stop() {
    const client = await this.#client;
    if (client?.isRunning()) await client.stop().catch((error) => this.#output.appendLine(error.message));
  }

  /** The cases that use a file, the one in use first, or else all. Each is `{ label, uri }`. */
  async cases(file) {
    const client = await this.#client;
    const cases = (await client?.sendRequest("ipusim/cases", { uri: file?.toString() })) ?? [];
    return cases.map(({ name, uri }) => ({ label: name, uri: vscode.Uri.parse(uri) }));
  }

  run(file, caseFile) {
    return vscode.commands.executeCommand("ipusim.runCase", file.toString(), caseFile.toString());
  }
};
