// Drives `$BUILD/nestbox --dap` with Microsoft's test client. test_debug_adapter.py runs this.

import { DebugClient } from "@vscode/debugadapter-testsupport";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";

const NESTBOX = `${process.env.BUILD}/nestbox`;

const SHOP = `import "os" for Process
class Item {
  construct new(name, value) {
    _name = name
    _value = value
    _self = this
  }
  value { _value }
}
class Shop {
  static total(items) {
    var sum = 0
    for (i in 0...items.count) {
      sum = sum + items[i].value
    }
    return sum
  }
}
var Many = (0...50000).toList
var Stock = [Item.new("tea", 2), Item.new("jam", 3), Item.new("rye", 5)]
System.print("open %(Process.arguments) in %(Process.cwd)")
var total = Fiber.new { Shop.total(Stock) }.call()
import "./late"
System.print("total %(total)")
`;

function write(name, text) {
  writeFileSync(name, text);
  return resolve(name);
}

const shop = write("shop.wren", SHOP);
const late = write("late.wren", '// No code here.\nSystem.print("late")\n');

class Client extends DebugClient {
  output = { stdout: "", stderr: "", console: "" };

  constructor() {
    super(NESTBOX, "--dap", "nestbox");
    this.defaultTimeout = 120_000;
    this.on("output", ({ body }) => (this.output[body.category] += body.output));
  }

  /** Starts as an editor does. `configure` sets the breakpoints. */
  async begin(request, settings, configure = () => {}) {
    await this.initializeRequest();
    await Promise.all([this.waitForEvent("initialized"), this.send(request, settings)]);
    return configure();
  }

  async ask(command, settings) {
    return (await this.send(command, settings)).body;
  }

  /** Sends a request that lets the program run, and returns the stop that follows. */
  async until(command, threadId = this.last?.threadId) {
    const [{ body }] = await Promise.all([
      this.waitForEvent("stopped"),
      this.send(command, { threadId }),
    ]);
    const { stackFrames } = await this.ask("stackTrace", { threadId: body.threadId });
    return (this.last = { ...body, frames: stackFrames, at: [body.reason, stackFrames[0].line] });
  }

  async finish(command = "continue") {
    const ends = [this.waitForEvent("exited"), this.waitForEvent("terminated")];
    const [{ body }] = await Promise.all([...ends, this.send(command, { threadId: 1 })]);
    return body.exitCode;
  }

  async children({ variablesReference }, page = {}) {
    const { variables } = await this.ask("variables", { variablesReference, ...page });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async scope(name, frame = 0) {
    const { scopes } = await this.ask("scopes", { frameId: this.last.frames[frame].id });
    return scopes.find((scope) => scope.name === name);
  }

  evaluate(expression, frame = 0) {
    return this.ask("evaluate", { expression, frameId: this.last.frames[frame].id });
  }

  async breakAt(path, ...breakpoints) {
    return (await this.ask("setBreakpoints", { source: { path }, breakpoints })).breakpoints;
  }
}

function clientTest(title, body) {
  test(title, async () => {
    const client = new Client();
    await client.start();
    try {
      await body(client);
    } finally {
      await client.stop();
    }
  });
}

clientTest("the client's own scenario hits a breakpoint", async (client) => {
  await client.hitBreakpoint({ program: shop }, { path: shop, line: 14 });
});

clientTest("arguments, folder, entry, steps and output", async (client) => {
  mkdirSync("elsewhere");
  const cwd = resolve("elsewhere");
  await client.begin("launch", { program: shop, args: ["a b", "--c"], cwd, stopOnEntry: true });
  assert.deepEqual((await client.until("configurationDone")).at, ["entry", 1]);
  await client.breakAt(shop, { line: 21 });
  assert.deepEqual((await client.until("continue")).at, ["breakpoint", 21]);
  assert.deepEqual((await client.until("next")).at, ["step", 22]);
  assert.equal(client.output.stdout, `open [a b, --c] in ${cwd}\n`);
  await client.until("stepIn");
  assert.deepEqual((await client.until("stepIn")).at, ["step", 12]);
  const frames = client.last.frames.map(({ source, line }) => [source.path, line]);
  assert.deepEqual(frames, [
    [shop, 12],
    [shop, 22],
    [shop, 22],
  ]);
  assert.match(client.last.frames[2].name, /calling fiber/);
  assert.deepEqual((await client.until("stepOut")).at, ["step", 22]);
  assert.equal(client.output.console, "Returned 10\n");
  assert.equal(await client.finish(), 0);
  assert.match(client.output.stdout, /late\ntotal 10\n$/);
});

clientTest("variables are trees, with pages and cycles, and can be set", async (client) => {
  await client.begin("launch", { program: shop });
  await client.breakAt(shop, { line: 14, condition: "i == 1" });
  await client.until("configurationDone");
  const scope = await client.scope("Locals");
  const locals = await client.children(scope);
  assert.deepEqual([locals.i.value, locals.sum.value, locals.sum.type], ["1", "2", "Num"]);
  const jam = await client.children((await client.children(locals.items))["[1]"]);
  assert.equal((await client.children(jam._self))._name.value, '"jam"');

  const { Many } = await client.children(await client.scope("Module"));
  assert.equal(Many.indexedVariables, 50000);
  const page = await client.children(Many, { filter: "indexed", start: 49998, count: 100 });
  assert.deepEqual(Object.keys(page), ["[49998]", "[49999]"]);
  assert.deepEqual(await client.children(Many, { filter: "named" }), {});
  assert.deepEqual(Object.keys(await client.children(Many)).slice(-2), ["[9999]", "..."]);

  assert.equal((await client.evaluate("items[i].value * 2")).result, "6");
  assert.equal((await client.evaluate("Stock.count", 2)).result, "3");
  await assert.rejects(client.evaluate("items[7]"), /Subscript out of bounds/);
  const change = { variablesReference: scope.variablesReference, name: "sum", value: "sum + 98" };
  assert.equal((await client.ask("setVariable", change)).value, "100");
  await client.finish();
  assert.match(client.output.stdout, /total 108\n$/);
});

clientTest("why is this alive?", async (client) => {
  await client.begin("launch", { program: shop }, () => client.breakAt(shop, { line: 21 }));
  await client.until("configurationDone");
  assert.match((await client.evaluate(":why Stock[2]")).result, /Stock[^]*\[2\]/);
  const { variablesReference } = await client.evaluate("Stock[1]");
  const item = await client.ask("whyAlive", { variablesReference, name: "it" });
  assert.match(item.result, /Stock[^]*\[1\]/);
  const name = await client.ask("whyAlive", {
    containerReference: variablesReference,
    name: "_name",
  });
  assert.match(name.result, /_name/);
  await assert.rejects(client.evaluate(":why 1"), /not an object/);
});

clientTest("breakpoints wait, move, count, log, and stand on methods", async (client) => {
  await client.begin("launch", { program: shop });
  const [waiting] = await client.breakAt(late, { line: 1 });
  assert.equal(waiting.verified, false);
  const third = { line: 14, hitCondition: "3" };
  const set = await client.breakAt(shop, third, { line: 99 }, { line: 4, hitCondition: "often" });
  assert.deepEqual(
    set.map(({ verified }) => verified),
    [true, false, false],
  );
  assert.match(set[2].message, /'often' is not a count/);
  await client.ask("setFunctionBreakpoints", { breakpoints: [{ name: "Item.value" }] });
  assert.deepEqual((await client.until("configurationDone")).at, ["breakpoint", 8]);

  await client.ask("setFunctionBreakpoints", { breakpoints: [] });
  await client.breakAt(shop, third, { line: 16, logMessage: "sum is {sum}" });
  assert.deepEqual((await client.until("continue")).hitBreakpointIds, [set[0].id]);
  assert.equal((await client.evaluate("i")).result, "2");
  const [{ body }] = await Promise.all([
    client.waitForEvent("breakpoint"),
    client.until("continue"),
  ]);
  assert.deepEqual(body.breakpoint, { id: waiting.id, verified: true, line: 2 });
  assert.equal(client.last.frames[0].source.path, late);
  assert.equal(client.output.console, "sum is 10\n");
});

const failing = write(
  "failing.wren",
  'Fiber.new { Fiber.abort("first") }.try()\nFiber.abort("second")',
);
for (const [filters, stops] of [
  [[], []],
  [["uncaught"], ["second"]],
  [
    ["all", "uncaught"],
    ["first", "second"],
  ],
]) {
  clientTest(`the exception filters [${filters}]`, async (client) => {
    await client.begin("launch", { program: failing });
    await client.setExceptionBreakpointsRequest({ filters });
    let command = "configurationDone";
    for (const text of stops) {
      const stop = await client.until(command);
      assert.deepEqual([stop.text, ...stop.at], [text, "exception", text === "first" ? 1 : 2]);
      command = "continue";
    }
    assert.equal(await client.finish(command), 70);
    assert.match(client.output.stderr, /^second\n/);
  });
}

clientTest("without debugging, nothing stops", async (client) => {
  await client.begin("launch", { program: failing, noDebug: true, stopOnEntry: true });
  await client.breakAt(failing, { line: 2 });
  assert.equal(await client.finish("configurationDone"), 70);
});

clientTest("lines may count from 0", async (client) => {
  await client.initializeRequest({ adapterID: "nestbox", linesStartAt1: false });
  await client.launchRequest({ program: shop });
  assert.equal((await client.breakAt(shop, { line: 11 }))[0].line, 11);
  assert.deepEqual((await client.until("configurationDone")).at, ["breakpoint", 11]);
  await assert.rejects(client.evaluate("sum"));
});

/** Runs `body` once the process has written something to `stream`. */
async function withProcess(command, words, options, stream, body) {
  const env = {
    ...process.env,
    NESTBOX_OPTIONS: `${process.env.NESTBOX_OPTIONS ?? ""} ${options}`,
  };
  const child = spawn(command, words, { env });
  try {
    await once(child[stream], "data");
    await body(child, once(child, "exit"));
  } finally {
    child.kill("SIGKILL");
  }
}

const SERVER = `import "io" for Stdout
import "thread" for Thread
var Running = true
var Parked = Fiber.new {|secret|
  Fiber.yield()
}
Parked.call(42)
var worker = Thread.start("worker") {
  while (Running) Thread.sleep(1)
}
System.print("ready")
Stdout.flush()
while (Running) {}
`;

clientTest("attaching to a script that was started with no flags", (client) =>
  withProcess(NESTBOX, [write("server.wren", SERVER)], "", "stdout", async ({ pid }, exit) => {
    await client.begin("attach", { pid }, () => client.configurationDoneRequest());
    assert.equal((await client.until("pause")).reason, "pause");
    const { threads } = await client.ask("threads");
    assert.deepEqual(
      threads.slice(0, 2).map(({ name }) => name),
      ["main", "worker"],
    );
    const { stackFrames } = await client.ask("stackTrace", { threadId: threads.at(-1).id });
    const secret = await client.ask("evaluate", {
      expression: "secret",
      frameId: stackFrames[0].id,
    });
    assert.equal(secret.result, "42");
    await client.evaluate("Running = false");
    assert.equal(await client.finish(), 0);
    assert.deepEqual(await exit, [0, null]);
  }),
);

const HOSTED = "var a = 1\nvar b = a + 1\nSystem.print(b)\n";

clientTest("a host waits, and its module is served as source", (client) =>
  withProcess(
    `${process.env.BUILD}/tests/host`,
    ["free", HOSTED],
    "--debug-wait",
    "stderr",
    async ({ pid }, exit) => {
      await client.begin("attach", { pid, stopOnEntry: true });
      const { source } = (await client.until("configurationDone")).frames[0];
      assert.equal(source.path, undefined);
      const { sourceReference } = source;
      assert.equal((await client.ask("source", { sourceReference })).content, HOSTED);
      await client.setBreakpointsRequest({ source, breakpoints: [{ line: 3 }] });
      assert.deepEqual((await client.until("continue")).at, ["breakpoint", 3]);
      await assert.rejects(client.terminateRequest(), /does not end a host/);
      await Promise.all([
        client.waitForEvent("terminated"),
        client.continueRequest({ threadId: 1 }),
      ]);
      assert.deepEqual(await exit, [0, null]);
    },
  ),
);
