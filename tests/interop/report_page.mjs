// Uses the report pages in the folder $REPORTS as a reader would. test_report_page.py runs this.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

const require = createRequire(new URL("../../runtime/report/package.json", import.meta.url));
const isFirefox = process.env.BROWSER === "firefox";
// Debian's Firefox is not Playwright's own build, so it is driven through WebDriver BiDi. That
// holds Playwright back: 1.66 sends a command which this Firefox lacks.
const browser = await require("playwright-core")[process.env.BROWSER].launch({
  executablePath: process.env.BROWSER_PATH,
  ...(isFirefox
    ? { channel: "moz-firefox" }
    : {
        args: [
          "--disable-gpu",
          "--disable-quic",
          "--no-first-run",
          "--disable-background-networking",
          "--disable-component-update",
          "--disable-sync",
        ],
      }),
});
after(() => browser.close());

const MARKUP = "</script><b>";
const SCREEN = { width: 1280, height: 720 };

// One tab serves every test, since a new one costs more than a test does.
const tab = await browser.newPage();
let visits = 0; // Makes each address new, so that no scroll position is restored.
const logged = [];
const requested = [];
tab.on("console", (message) => logged.push(message.text()));
tab.on("pageerror", (error) => logged.push(error.stack));
tab.on("request", (request) => requested.push(request.url()));

/** Whatever else a test checks, the page must log nothing, request nothing, and show no NaN. */
function pageTest(title, report, body, { colorScheme = "light", width = SCREEN.width } = {}) {
  test(title, async () => {
    const url = pathToFileURL(`${process.env.REPORTS}/${report}.html`).href;
    await Promise.all([
      tab.setViewportSize({ ...SCREEN, width }),
      isFirefox || tab.emulateMedia({ colorScheme }),
      tab.mouse.move(0, 0),
    ]);
    logged.length = requested.length = 0;
    const address = `${url}?${++visits}`;
    await tab.goto(address);
    await body(tab);
    assert.doesNotMatch(await tab.innerHTML("main"), /NaN|undefined|Infinity/);
    assert.deepEqual(logged, []);
    assert.deepEqual(
      requested.filter((other) => other !== address && other !== "data:,"),
      [],
    );
  });
}

const frame = (page, name) => page.locator(`#time .flame button[aria-label^="${name}"]`).first();
const widthOf = async (locator) => (await locator.boundingBox()).width;
const focusedLabel = (page) => page.locator(":focus").getAttribute("aria-label");
const column = (page, table, n) =>
  page.locator(`[aria-label=${table}] td:nth-child(${n})`).allTextContents();

pageTest("the first screen names the hot spot and the leak", "demo", async (page) => {
  const expected = {
    ".time .verdict": /^Catalog\.find\(_\) took \d\d% of the CPU time\.$/,
    ".time .chosen": /_products|product\.code/,
    ".memory .verdict": /^demo\.shop\._receipts holds [\d.]+\sMB, (over )?\d+% of the heap\.$/,
    ".memory .quiet":
      /× demo\.Receipt\. The line .* is demo\.wren:\d+\. The live heap .*(kept growing|grew)/,
    ".memory .path": /^demo\.shop_receipts\[\d+\]Receipt$/,
  };
  for (const [selector, pattern] of Object.entries(expected)) {
    assert.match(await page.textContent(selector), pattern);
    const { y, height } = await page.locator(selector).boundingBox();
    assert.ok(y + height <= SCREEN.height, `${selector} needs scrolling`);
  }
});

pageTest("every panel of the demo has something, and labelled axes", "demo", async (page) => {
  // The compiler's has its figures, but the demo gives it no slow place to list.
  assert.equal(await page.locator(".empty:not(#compiler *)").count(), 0);
  const expected = {
    "#compiler": ["of machine code"],
    "#collector": ["Time since the start", "Heap", "Pause", " MB", "GC Pause"],
    "#heap": ["demo.Receipt", "is kept alive by Map of"],
    "#timeline": ["Time since the start", "mailer", "Monday", "JNI Global Refs"],
    "#shutdown": ["Runtime shutdown", "Stop profiler", "Delete state"],
  };
  for (const [selector, words] of Object.entries(expected)) {
    const text = await page.textContent(selector);
    for (const word of words) assert.ok(text.includes(word), `no ${word} in ${selector}`);
  }
});

pageTest(
  "the shutdown's bars are in order, and the report's own are marked",
  "demo",
  async (page) => {
    const rows = await page
      .locator("#shutdown tbody tr")
      .evaluateAll((rows) =>
        rows.map((row) => [
          ...[...row.cells].map((cell) => cell.textContent),
          row.querySelector(".bar").getBoundingClientRect().width,
        ]),
      );
    const units = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };
    const time = (text) => parseFloat(text) * (units[text.split(/\s/)[1]] ?? 0);
    for (const [name, length, , width] of rows) {
      for (const [other, otherLength, , otherWidth] of rows) {
        assert.ok(
          time(length) <= time(otherLength) || width >= otherWidth - 1,
          `${name}, ${other}`,
        );
      }
    }
    assert.ok(rows.some(([name]) => name === "Capture heap for report (the report's own work)"));
    assert.doesNotMatch(await page.textContent("#shutdown .note"), /for report”/);
  },
);

pageTest("a click zooms the flame graph and shows the source", "demo", async (page) => {
  const whole = await widthOf(page.locator("#time .flame"));
  const receipt = frame(page, "Receipt.");
  assert.ok((await widthOf(receipt)) < whole / 2);
  await receipt.hover();
  assert.match(await page.textContent("#tooltip"), /of CPU time.*demo\.wren:\d+/);
  await receipt.click();
  assert.equal(await widthOf(receipt), whole);
  assert.equal(await frame(page, "Catalog.find").count(), 0);
  assert.match(await page.textContent("#code .chosen"), /_text =|_total =/);
  await page.click("#time >> text=Reset zoom");
  assert.ok((await widthOf(receipt)) < whole / 2);
});

pageTest("search marks frames and sums their share", "demo", async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("CATALOG.FIND(");
  const names = await column(page, "Methods", 1);
  const total = (await column(page, "Methods", 5))[names.indexOf("Catalog.find(_)")];
  assert.ok((await page.textContent("#time output")).endsWith(`; ${total} of the CPU time in all`));
  assert.match(await page.locator(".match").first().getAttribute("aria-label"), /^Catalog\.find/);
  await page.keyboard.type("zzz");
  assert.equal(await page.textContent("#time output"), "No match");
  assert.equal(await page.locator(".match").count(), 0);
});

pageTest("the keyboard walks and zooms the flame graph", "demo", async (page) => {
  for (const key of ["/", "Tab", "ArrowDown"]) await page.keyboard.press(key);
  assert.match(await focusedLabel(page), /^thread main/);
  await page.keyboard.press("ArrowRight");
  assert.match(await focusedLabel(page), /^thread mailer/);
  assert.match(await page.textContent("#tooltip"), /^thread mailer/);
  await page.keyboard.press("Enter");
  assert.equal(await frame(page, "thread main").count(), 0);
  await page.keyboard.press("Escape");
  assert.equal(await frame(page, "thread main").count(), 1);
  assert.match(await focusedLabel(page), /^all threads/);
});

pageTest("tables sort both ways", "demo", async (page) => {
  assert.equal((await column(page, "Methods", 1))[0], "Catalog.find(_)");
  await page.click("[aria-label=Methods] >> text=Total");
  const shares = async () =>
    (await column(page, "Methods", 5)).map((text) =>
      text.startsWith("<") ? 0 : parseFloat(text.replace(">", "")),
    );
  const descending = await shares();
  assert.deepEqual(
    descending,
    descending.toSorted((a, b) => b - a),
  );
  await page.keyboard.press("Enter");
  assert.deepEqual(await shares(), descending.toReversed());
  await page.click("[aria-label=Classes] >> text=Class");
  const names = await column(page, "Classes", 1);
  assert.deepEqual(
    names,
    names.toSorted((a, b) => a.localeCompare(b)),
  );
});

pageTest("a collection is chosen by click, key or button", "demo", async (page) => {
  const chosen = async () =>
    Number((await page.locator("#collector h2").last().textContent()).split(" ")[1]);
  await page.locator("#collector .target").last().click();
  const last = await chosen();
  await page.keyboard.press("ArrowLeft");
  assert.equal(await chosen(), last - 1);
  await page.click("#collector >> text=Next");
  assert.equal(await chosen(), last);
  assert.match(await page.textContent("#collection tbody tr"), /^GC Pause[\d.]+\s[µm]?s$/);
});

pageTest("the timeline zooms by drag and by key", "demo", async (page) => {
  const chart = page.locator("#timeline .chart");
  await chart.scrollIntoViewIfNeeded();
  const whole = await chart.textContent();
  const { x, y, width } = await chart.boundingBox();
  await page.mouse.move(x + width * 0.6, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.7, y + 5);
  await page.mouse.up();
  await page.locator("#timeline >> text=Monday").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  assert.equal(await chart.textContent(), whole);
  await page.keyboard.press("ArrowDown");
  assert.match(await page.textContent("#tooltip"), /^Runtime start-up/);
  await page.keyboard.press("Enter");
  assert.match(await chart.textContent(), /Runtime start-up/);
});

// Firefox cannot be told to feign a dark system.
for (const colorScheme of isFirefox ? ["light"] : ["light", "dark"]) {
  const isDark = colorScheme === "dark";
  const check = async (page) => {
    const looksDark = () =>
      page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
    assert.equal(await looksDark(), isDark);
    await page.click("#theme");
    assert.equal(await looksDark(), !isDark);
  };
  pageTest(`the theme starts ${colorScheme} with the system, and switches`, "demo", check, {
    colorScheme,
  });
}

pageTest("a narrow window does not scroll sideways", "demo", async (page) => {
  await page.setViewportSize({ width: 480, height: 800 });
  await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
});

pageTest("markup in names stays text", "markup", async (page) => {
  const places = [
    "footer",
    ".time .listing",
    "#code .listing",
    ".flame",
    ".memory .path",
    ".suspect",
    "#timeline",
  ];
  for (const selector of places) {
    assert.ok((await page.locator(selector).first().textContent()).includes(MARKUP), selector);
  }
  // The thread, its span and the counter.
  assert.equal(await page.locator("#timeline .label", { hasText: MARKUP }).count(), 3);
  assert.ok((await column(page, "Classes", 1)).includes("script><b>.Item"));
  await frame(page, "thread <").hover();
  assert.ok((await page.textContent("#tooltip")).includes(MARKUP));
  assert.equal(await page.locator("b").count(), 0);
});

pageTest("a leak that fills the heap is said to have grown", "out-of-memory", async (page) => {
  assert.match(await page.textContent(".ending"), /^The script failed.*Out of memory.*:\d in /);
  assert.match(await page.textContent(".memory .quiet"), /kept growing/);
});

for (const report of ["one-line", "compile-error"]) {
  pageTest(`the ${report} report says why it is empty`, report, async (page) => {
    assert.match(
      await page.textContent(".time .verdict"),
      /^(No time was sampled|No sample fell|Too few samples)/,
    );
    assert.equal(await page.textContent(".memory .verdict"), "Nothing looks like a leak.");
    assert.match(await page.textContent("#collector .empty"), /did not allocate enough/);
    assert.equal(await page.locator(".ending").count(), report === "compile-error" ? 1 : 0);
    assert.match(await page.textContent("#heap"), /No suspects/);
    assert.match(await page.textContent("#shutdown"), /Runtime shutdown/);
  });
}

pageTest(
  "a crowded run makes a page of bounded size, and says what it left out",
  "crowded",
  async (page) => {
    assert.ok((await page.locator("*").count()) < 30000);
    assert.match(await page.textContent("#collector"), /The longest of every 4 is drawn/);
    assert.match(await page.textContent("#timeline"), /are drawn as one.*did not fit/);
    const lines = page.locator("#code .line");
    const before = await lines.count();
    assert.ok(before < 50);
    await page.locator(".gap").last().click();
    assert.equal(await lines.count(), before + 500);
  },
);

pageTest("a leak in a local is shown at the peak, with its line", "local-leak", async (page) => {
  assert.match(
    await page.textContent(".memory .verdict"),
    /^local in Main\.main\(\).* held .* at its peak\.$/,
  );
  assert.match(
    await page.textContent(".memory .quiet"),
    /× String.*main\.wren:4.*reached .* was down to/,
  );
  assert.match(await page.textContent("#heap .suspect"), /Made at.*main\.wren:4/);
  assert.doesNotMatch(await page.textContent("#time"), /heap peak/);
  await page.click("text=Show the end");
  assert.match(await page.textContent("#heap"), /At the end.*No suspects/);
  assert.equal(await page.textContent(":focus"), "Show the peak");
  assert.match(await page.textContent("#allocations .flame"), /Main\.main\(\) (>?99|100)/);
});

pageTest("a steady heap does not jump where a dump counts it", "steady", async (page) => {
  const text = await page.textContent(".memory .quiet");
  assert.match(text, /A dump counts .* its 11\.\d+\sMB are 8\.\d+\sMB in the chart/);
  assert.match(await page.locator(".memory .chart text").first().textContent(), /^8\.\d+\sMB/);
});

pageTest("a method of a class with a short name is not shortened", "steady", async (page) => {
  const isWhole = await page
    .locator('.shortened-name[title="UI.redraw()"] span')
    .evaluateAll((spans) => spans.map((span) => span.scrollWidth <= span.clientWidth));
  assert.deepEqual([...new Set(isWhole)], [true]);
});

pageTest("a heap that ends empty is drawn to its end", "all-gone", async (page) => {
  assert.match(await page.textContent(".memory .quiet"), /was down to \d+\sB at the end/);
});

pageTest("native bytes are in the live heap all along", "textures", async (page) => {
  assert.match(
    await page.textContent(".memory .quiet"),
    /(from|under) [\d.]+\sMB.* to 300.*Native bytes/,
  );
  assert.match(await page.textContent("#collection"), /stand for [\d.]+\sMB outside the heap/);
});

for (const report of ["late-leak", "late-leak-concurrent"]) {
  pageTest(`the sentence on the ${report} agrees with its chart`, report, async (page) => {
    const text = await page.textContent(".memory .quiet");
    const [, most] =
      text.match(/(?:kept growing|grew).* to (?:about )?([\d.]+\sMB)/) ?? assert.fail(text);
    assert.equal(await page.locator(".memory .chart text").first().textContent(), most);
    assert.match(await page.textContent(".memory .verdict"), /^main\.kept holds/);
  });
}

pageTest("a heap that swings is not said to have kept growing", "saw", async (page) => {
  assert.match(await page.textContent(".memory .quiet"), /went up and down/);
});

pageTest("both holders of a shared pile are named", "shared", async (page) => {
  assert.match(await page.textContent(".memory"), /main\.\w+ and main\.\w+ share/);
  const text = await page.textContent("#heap");
  assert.match(text, /Shared100,000 bymain\.byNumber.*100,000 bymain\.forgotten/);
});

for (const width of [380, 920, 1100]) {
  const check = async (page) => {
    const link = page.locator("[aria-label=Methods] .link", { hasText: "bottom(_)" });
    const cell = await link.locator("xpath=ancestor::td").boundingBox();
    const [owner, member] = await link.locator("span").all();
    assert.ok((await widthOf(owner)) > 20);
    assert.ok(await member.evaluate((span) => span.scrollWidth <= span.clientWidth));
    const { x, width } = await member.boundingBox();
    assert.ok(x + width <= cell.x + cell.width);
  };
  pageTest(`a long name is shortened at ${width} px`, "deep", check, { width });
}

pageTest("the chosen method's row is marked", "deep", async (page) => {
  assert.match(await page.textContent("tr[aria-current]"), /bottom\(_\)/);
  await page.locator("[aria-label=Methods] .link", { hasText: "across" }).click();
  await page.click("[aria-label=Methods] >> text=Total");
  assert.match(await page.textContent("tr[aria-current]"), /across\(_,_\)/);
});

pageTest("a search steps through deep matches, and merges their callers", "deep", async (page) => {
  assert.match(await page.textContent("#time"), /\[truncated\] is the middle of a stack/);
  await page.fill("#search", "bottom");
  const tops = new Set();
  for (const number of [1, 2, 3]) {
    assert.match(await page.textContent("#time output"), new RegExp(`^Match ${number} of [3-9];`));
    const match = await page.locator("#time .current").boundingBox();
    const view = await page.locator("#time .scroller").boundingBox();
    assert.ok(view.y <= match.y && match.y + match.height <= view.y + view.height + 1);
    tops.add(await page.locator("#time .current").evaluate((element) => element.offsetTop));
    await page.keyboard.press("Enter");
  }
  assert.equal(tops.size, 3);
  await page.click("#time button:text-is('Fold recursion')");
  assert.ok((await page.locator("#time .flame button").count()) < 30);
  await page.click("#time button:text-is('Callers')");
  const labels = await page.locator("#time .flame button").allTextContents();
  assert.match(labels.slice(0, 3).join(), /^\w+\.bottom.*,\w+\.down.*,main\.\(script\)/);
});

pageTest("the focus survives Reset zoom", "demo", async (page) => {
  await frame(page, "Receipt.").click();
  await page.locator("#time >> text=Reset zoom").press("Enter");
  assert.match(await focusedLabel(page), /^all threads/);
  await page.click("text=Zoom in");
  await page.locator("#timeline >> text=Reset zoom").press("Enter");
  assert.equal(await page.textContent(":focus"), "Reset zoom");
});

for (const [report, pattern] of Object.entries({
  fails: /No price for <b>eggs<\/b>\.main\.wren:2 in Cart\.total\(\)main\.wren:4/,
  saw: /No such level\. \(on thread loader\)main\.wren:7 in /,
  "compile-error": /Error at '1'.*compile-error\.wren:1/,
})) {
  pageTest(`the ${report} report has the message and its line`, report, async (page) => {
    assert.match(await page.textContent(".ending"), pattern);
  });
}

pageTest(
  "a run that sleeps is said to have waited, and its thread shows when",
  "sleeper",
  async (page) => {
    assert.match(await page.textContent(".time .verdict"), /^The script waited for/);
    const row = page.locator("#timeline [aria-label=napper]");
    const points = (await row.locator(".running").getAttribute("points")).split(" ");
    const heights = points.map((point) => Number(point.split(",")[1]));
    assert.ok(Math.min(...heights) < heights[0]);
    assert.ok(heights.filter((height) => height === heights[0]).length > 4);
  },
);

pageTest("wall time is shown when it is asked for", "sleeper-wall", async (page) => {
  assert.match(await page.textContent(".time .verdict"), /of the wall time\.$/);
  assert.ok((await widthOf(frame(page, "Nap.take"))) > 100);
});

pageTest("counters end at their true values", "counters", async (page) => {
  assert.match(await page.textContent("[aria-label='JNI Global Refs']"), /0 to 1,000last 0$/);
  assert.match(await page.textContent("[aria-label=tiny]"), /last 0\.0003$/);
});

pageTest(
  "a line is no larger than its method, and built-ins are owned up to",
  "block",
  async (page) => {
    const [method] = (await page.textContent(".time .verdict")).match(/\d+(?=% of the CPU)/);
    const text = await page.textContent(".time .quiet");
    const [, line] = text.match(/hottest line is main\.wren:2, with (\d+)%, or .* other functions/);
    assert.ok(Number(line) <= Number(method));
    assert.match(text, /^That includes the built-ins/);
  },
);

pageTest("with few samples, each sentence has its subject", "brief", async (page) => {
  assert.match(await page.textContent(".time .verdict"), /^Too few samples/);
  assert.match(await page.textContent(".time .quiet"), /^No method had more of them than main\./);
});

const checkPhone = async (page) => {
  await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  assert.ok((await widthOf(page.locator("#collection .bar").first())) > 60);
  const text = page.locator("#code .chosen .text");
  assert.ok((await widthOf(text)) > 200);
  assert.ok(await text.evaluate((span) => span.getBoundingClientRect().right <= innerWidth));
  await page.click("nav >> text=Shutdown");
  assert.ok((await page.locator("#shutdown").boundingBox()).y < SCREEN.height);
};
pageTest("the page is usable on a phone", "demo", checkPhone, { width: 380 });

for (const report of ["covered", "covered-and-sampled"]) {
  pageTest(`the source marks the lines that never ran: ${report}`, report, async (page) => {
    const missed = await page.locator("#code .missed .text").allTextContents();
    assert.deepEqual(missed, ['  System.print("<b>never</b>")']);
    const files = await page.locator("#code option").allTextContents();
    assert.match(files.join("\n"), /^[^\n]*main\.wren: \d+ of \d+ lines ran$/);
    const shares = await page.locator("#code .line:not(.titles) .self").allTextContents();
    assert.equal(shares.some(Boolean), report !== "covered");
  });
}
