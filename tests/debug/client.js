// `ipusim dap` with the client that VS Code's own adapters are tested with. Run by .ci/dap.

const assert = require("node:assert/strict");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const SOURCE = path.join(__dirname, "rows.S");
const ROWS = { cwd: __dirname, files: ["rows.toml"] };
const WORKER_3 = 5;

class Editor extends DebugClient {
  static async start(context) {
    const editor = new Editor(process.env.IPUSIM, "dap", "ipusim");
    editor.defaultTimeout = 30_000;
    await editor.start();
    context.after(() => editor.stop());
    return editor;
  }

  async ask(command, args) {
    return (await this.customRequest(command, args)).body;
  }

  // Sends a request and gives the event that follows it.
  async until(event, command, args) {
    const [{ body }] = await Promise.all([this.waitForEvent(event), this.ask(command, args)]);
    return body;
  }

  async open(settings, event = "stopped") {
    await Promise.all([this.waitForEvent("initialized"), this.launch({ stopOnEntry: true, ...settings })]);
    return event ? this.until(event, "configurationDone") : this.ask("configurationDone");
  }

  async runTo(line) {
    await this.open(ROWS);
    const source = { path: SOURCE };
    await this.ask("setBreakpoints", { source, breakpoints: [{ line, condition: "$worker == 3" }] });
    assert.equal((await this.until("stopped", "continue", { threadId: 1 })).threadId, WORKER_3);
    await this.ask("setBreakpoints", { source, breakpoints: [] });
    return (await this.frames())[0].id;
  }

  async frames() {
    return (await this.ask("stackTrace", { threadId: WORKER_3 })).stackFrames;
  }

  // The lines of worker 3's frames after a step.
  async step(command, granularity) {
    await this.until("stopped", command, { threadId: WORKER_3, granularity });
    return (await this.frames()).map((frame) => frame.line);
  }

  async child(parent, name) {
    const { variables } = await this.ask("variables", { variablesReference: parent.variablesReference });
    return variables.find((variable) => variable.name === name);
  }

  async value(expression, frameId, context = "hover") {
    return (await this.ask("evaluate", { expression, frameId, context })).result;
  }
}

const withEditor = (name, body) => test(name, async (context) => body(await Editor.start(context)));

withEditor("the client's own start-up sequence reaches a breakpoint", async (editor) => {
  await editor.hitBreakpoint(ROWS, { path: SOURCE, line: 35 });
  const names = (await editor.ask("threads")).threads.map((thread) => thread.name);
  assert.deepEqual(names, ["supervisor", ...[0, 1, 2, 3, 4, 5].map((n) => `worker ${n}`)]);
});

withEditor("a client may wait to be invited before it launches", async (editor) => {
  await Promise.all([editor.waitForEvent("initialized"), editor.initializeRequest()]);
  await editor.ask("configurationDone");
  assert.equal((await editor.until("exited", "launch", ROWS)).exitCode, 0);
});

withEditor("macros and calls are frames, to step into, out of and back over", async (editor) => {
  await editor.runTo(35);
  assert.deepEqual(await editor.step("stepIn"), [23, 35]);
  assert.deepEqual((await editor.frames()).map((frame) => frame.name), ["DOUBLE", ".Ldouble"]);
  assert.deepEqual(await editor.step("next"), [24, 35]);
  assert.deepEqual(await editor.step("stepOut"), [36]);
  assert.deepEqual(await editor.step("next"), [37]);
  assert.deepEqual(await editor.step("stepIn"), [44, 37]);
  assert.deepEqual(await editor.step("stepOut"), [38]);
  assert.deepEqual(await editor.step("stepBack", "instruction"), [49, 37]);
  assert.deepEqual(await editor.step("stepBack"), [45, 37]);
  assert.equal((await editor.until("stopped", "reverseContinue", { threadId: WORKER_3 })).reason, "entry");
});

withEditor("scopes show registers by their names, lanes, fields and buffers", async (editor) => {
  const frameId = await editor.runTo(38);
  const { scopes } = await editor.ask("scopes", { frameId });
  assert.deepEqual(scopes.map((it) => it.name), ["MRF", "ARF", "CSRs", "Accumulators", "Weights", "Buffers"]);
  const [mrf, arf, csrs, accumulators, , buffers] = scopes;
  assert.equal((await editor.child(mrf, "$m6 ($total)")).value, "11");
  assert.equal((await editor.child(await editor.child(arf, "$a0 ($quad[0])"), "f16")).value, "{40.0, 80.0}");
  assert.equal((await editor.child(await editor.child(csrs, "$WSR"), "CTXTID_M1")).value, "3");
  assert.equal((await editor.child(accumulators, "[0]")).value, "160.0");
  const x = await editor.child(buffers, "x");
  assert.equal(x.type, "f16[6, 4]");
  const { variables } = await editor.ask("variables", { variablesReference: x.variablesReference, start: 1, count: 1 });
  assert.deepEqual(variables.map((it) => it.value), ["{20.0, 24.0, 28.0, 32.0}"]);
  assert.equal(await editor.value("total", frameId), "11");
  assert.equal(await editor.value("p/x $total", frameId, "repl"), "$total = 0xb");
  await assert.rejects(editor.value("p/x $total", frameId));
  const { targets } = await editor.ask("completions", { frameId, text: "p $to", column: 6 });
  assert.deepEqual(targets.map((it) => it.label), ["$total"]);
});

withEditor("a variable that is set changes the outcome", async (editor) => {
  const [{ variablesReference }] = (await editor.ask("scopes", { frameId: await editor.runTo(38) })).scopes;
  const { value } = await editor.ask("setVariable", { variablesReference, name: "$m6 ($total)", value: "0x10" });
  assert.equal(value, "16");
  assert.equal((await editor.until("stopped", "continue", { threadId: 1 })).reason, "exception");
  assert.equal((await editor.ask("exceptionInfo", { threadId: 1 })).exceptionId, "mismatch");
  assert.equal((await editor.until("exited", "continue", { threadId: 1 })).exitCode, 1);
});

withEditor("data breakpoints stop in both directions", async (editor) => {
  const frameId = await editor.runTo(35);
  for (const [name, line] of [["$total", 45], ["totals[3]", 40]]) {
    const { dataId } = await editor.ask("dataBreakpointInfo", { name, frameId });
    const [{ id }] = (await editor.ask("setDataBreakpoints", { breakpoints: [{ dataId }] })).breakpoints;
    const stop = await editor.until("stopped", "continue", { threadId: 1 });
    assert.deepEqual([stop.reason, stop.threadId, stop.hitBreakpointIds], ["data breakpoint", WORKER_3, [id]]);
    assert.equal((await editor.frames())[0].line, line);
  }
  assert.deepEqual(await editor.step("reverseContinue"), [39]);
  assert.equal(await editor.value("totals[3]"), "0");
});

withEditor("disassembly, and breakpoints on instructions and labels", async (editor) => {
  await editor.runTo(44);
  const memoryReference = (await editor.frames())[0].instructionPointerReference;
  const around = { memoryReference, instructionOffset: -1000, instructionCount: 1005 };
  const { instructions } = await editor.ask("disassemble", around);
  assert.equal(instructions.length, 1005);
  assert.equal(instructions[0].presentationHint, "invalid");
  assert.deepEqual([instructions[1000].symbol, instructions[1001].instruction], ["count", "setzi $a2, 8 }"]);
  const breakpoints = [{ instructionReference: memoryReference, offset: 16, condition: "$id == 3", hitCondition: "4" }];
  await editor.ask("setInstructionBreakpoints", { breakpoints });
  assert.equal((await editor.until("stopped", "continue", { threadId: 1 })).reason, "instruction breakpoint");
  assert.equal(await editor.value("$REPEAT_COUNT"), "1");
  await editor.ask("setInstructionBreakpoints", { breakpoints: [] });
  const set = await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: ".Ldouble worker 1" }, { name: "no" }] });
  assert.deepEqual(set.breakpoints.map((it) => it.verified), [true, false]);
  assert.equal((await editor.until("stopped", "reverseContinue", { threadId: 1 })).threadId, 3);
});

withEditor("memory can be read and written", async (editor) => {
  await editor.open(ROWS);
  const { memoryReference } = await editor.ask("evaluate", { expression: "weights" });
  await editor.ask("writeMemory", { memoryReference, offset: 2, data: Buffer.from([1, 2]).toString("base64") });
  const { data } = await editor.ask("readMemory", { memoryReference, count: 6 });
  assert.equal(Buffer.from(data, "base64").toString("hex"), "003c01020042");
  assert.equal((await editor.ask("readMemory", { memoryReference: "0xe7ffc", count: 10 })).unreadableBytes, 6);
});

withEditor("an exception stops once, and then ends the program", async (editor) => {
  await editor.ask("setExpression", { expression: "$row", value: "2", frameId: await editor.runTo(35) });
  assert.equal((await editor.until("stopped", "continue", { threadId: 1 })).reason, "exception");
  assert.equal((await editor.ask("exceptionInfo", { threadId: WORKER_3 })).exceptionId, "invalid-address");
  assert.equal((await editor.until("exited", "continue", { threadId: 1 })).exitCode, 1);
});

withEditor("a runaway answers requests and can be paused", async (editor) => {
  await editor.open({ cwd: __dirname, files: ["spin.S"], stopOnEntry: false }, null);
  await assert.rejects(editor.ask("next", { threadId: 2 }), /running/);
  assert.equal((await editor.until("stopped", "pause", { threadId: 2 })).reason, "pause");
  assert.ok(Number(await editor.value("$m0")) > 1000);
});
