// Tells VS Code how to start `nestbox --dap`. The adapter does the rest.

const { execFile } = require("node:child_process");
const path = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");

/** @type {vscode.DebugAdapterDescriptorFactory} */
const adapters = {
  async createDebugAdapterDescriptor({ workspaceFolder }) {
    const command = vscode.workspace.getConfiguration("nestbox", workspaceFolder).get("path", "");
    const options = { cwd: workspaceFolder?.uri.fsPath };
    // VS Code says nothing of an adapter that it cannot find.
    await promisify(execFile)(command, ["--version"], options).catch(() => {
      throw new Error(`Cannot run "${command}". Install nestbox, or set nestbox.path.`);
    });
    return new vscode.DebugAdapterExecutable(command, ["--dap"], options);
  },
};

/** @type {vscode.DebugConfigurationProvider} */
const configurations = {
  // With no launch.json, F5 gives an empty configuration.
  resolveDebugConfiguration(folder, given) {
    const document = vscode.window.activeTextEditor?.document;
    if (given.request || document?.languageId !== "wren") return given;
    const program = document.uri.fsPath;
    const cwd = folder?.uri.fsPath ?? path.dirname(program);
    return {
      ...given,
      type: "nestbox",
      request: "launch",
      name: path.basename(program),
      program,
      cwd,
    };
  },
};

/**
 * @typedef {{name: string, variablesReference: number}} Variable
 * @param {{container: Variable, variable: Variable}} chosen
 */
async function showWhyAlive({ container, variable }) {
  const answer = await vscode.debug.activeDebugSession?.customRequest("whyAlive", {
    name: variable.name,
    variablesReference: variable.variablesReference,
    containerReference: container.variablesReference,
  });
  vscode.debug.activeDebugConsole.appendLine(answer.result);
  await vscode.commands.executeCommand("workbench.panel.repl.view.focus");
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("nestbox", adapters),
    vscode.debug.registerDebugConfigurationProvider("nestbox", configurations),
    vscode.commands.registerCommand("nestbox.whyAlive", showWhyAlive),
  );
};
