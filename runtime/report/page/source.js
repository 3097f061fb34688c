// The method table, and the source with each line's share of the time.

const WREN_TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*)/,
    /(?<string>"(?:\\.|[^"\\])*")/,
    /\b(?<number>\d[\w]*(?:\.\d+)?)/,
    /\b(?<keyword>as|break|class|construct|continue|else|false|for|foreign|if|import|in|is|null|return|static|super|this|true|var|while)\b/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

// A longer file shows only the lines around those that were sampled, until more are asked for.
const WHOLE_FILE_LINES = 500;
const CONTEXT_LINES = 4;
const LONGEST_LINE = 500;

/**
 * Colours one line by itself, which is enough to read it by.
 * @param {string} line
 */
function highlight(line) {
  const text = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  const element = html("span", { class: "text" });
  let end = 0;
  for (const match of text.matchAll(WREN_TOKEN)) {
    const kind = Object.entries(match.groups ?? {}).find(([, token]) => token)?.[0];
    element.append(
      text.slice(end, match.index),
      html("span", { class: `token-${kind}` }, match[0]),
    );
    end = match.index + match[0].length;
  }
  element.append(text.slice(end));
  return element;
}

/**
 * One source's text, and what was measured on each line.
 * @param {Listings} profile
 * @param {number} source
 */
function annotate(profile, source) {
  const texts = profile.sources[source].text?.replace(/\r?\n$/, "").split(/\r?\n/) ?? [];
  const lines = profile.lines.filter((line) => line.source === source);
  const measured = new Map(lines.map((line) => [line.line, line]));
  const missed = new Set(profile.sources[source].missed);

  /** @param {number | undefined} time */
  const share = (time) => (time ? formatShare(time, profile.total) : "");

  /**
   * @param {number} number
   * @param {{isChosen: boolean, showsTotal: boolean}} style
   */
  function row(number, { isChosen, showsTotal }) {
    const line = measured.get(number);
    const style = `--share: ${(100 * (line?.self ?? 0)) / (profile.total || 1)}%`;
    return html(
      "div",
      { class: `line${isChosen ? " chosen" : ""}${missed.has(number) ? " missed" : ""}` },
      html("span", { class: "self", style }, share(line?.self)),
      showsTotal && html("span", { class: "total" }, share(line?.total)),
      html("span", { class: "number" }, String(number)),
      highlight(texts[number - 1]),
    );
  }
  return { count: texts.length, measured, row };
}

/**
 * Returns the method of the script's own that took the most time, or null if none took any.
 * @param {Profile} profile
 */
function hottestMethod(profile) {
  const method = greatest(profile.methods, (method) => method.own);
  return method && method.own > 0 ? method : null;
}

/**
 * @param {ReturnType<typeof annotate>} file
 * @param {number} chosen
 */
function listingRows(file, chosen) {
  /** @param {number} number */
  const row = (number) => file.row(number, { isChosen: number === chosen, showsTotal: true });

  /**
   * @param {number} first
   * @param {number} last
   */
  function gap(first, last) {
    const element = button("gap link", `Show lines ${first} to ${last}`, () => {
      const end = Math.min(last, first + WHOLE_FILE_LINES - 1);
      for (let number = first; number <= end; number++) element.before(row(number));
      if (end < last) element.before(gap(end + 1, last));
      element.parentElement?.focus();
      element.remove();
    });
    return element;
  }

  const hottest = [...file.measured.values()].sort((a, b) => b.total - a.total);
  const anchors = [chosen, ...hottest.slice(0, 200).map((line) => line.line)].sort((a, b) => a - b);
  const reach = file.count <= WHOLE_FILE_LINES ? Infinity : CONTEXT_LINES;
  const rows = [];
  let next = 1;
  for (const anchor of anchors.filter((number) => number <= file.count)) {
    if (anchor - reach > next) rows.push(gap(next, anchor - reach - 1));
    next = Math.max(next, anchor - reach);
    for (; next <= Math.min(anchor + reach, file.count); next++) rows.push(row(next));
  }
  if (next <= file.count) rows.push(gap(next, file.count));
  return rows;
}

/**
 * Gives the sampled sources their coverage, and adds those that no sample fell in.
 * @param {Listings} profile
 * @param {Source[]} coverage
 * @returns {Listings}
 */
function withCoverage(profile, coverage) {
  const sources = [...profile.sources];
  for (const covered of coverage) {
    const index = sources.findIndex(
      ({ file, text, ran }) => !ran && file === covered.file && (file || text === covered.text),
    );
    sources[index < 0 ? sources.length : index] = covered;
  }
  return { sources, lines: profile.lines, total: profile.total };
}

/** @param {Listings} profile */
function sourceView(profile) {
  const listing = html("div", {
    class: "listing scroller",
    tabindex: 0,
    role: "region",
    "aria-label": "Source",
  });
  const chooser = html("select", { class: "control", "aria-label": "File" });
  const covered = [...profile.sources.keys()].filter((index) => profile.sources[index].ran);
  for (const index of new Set([...profile.lines.map((line) => line.source), ...covered])) {
    const { name, file, ran, missed = [] } = profile.sources[index];
    const label = ran ? `${name}: ${ran.length} of ${ran.length + missed.length} lines ran` : name;
    chooser.append(html("option", { value: index, title: file }, label));
  }

  /**
   * @param {number} source
   * @param {number} [line] By default the hottest.
   */
  function show(source, line) {
    const file = annotate(profile, source);
    chooser.value = String(source);
    if (file.count === 0) {
      listing.replaceChildren(emptyState("This file is too large to go in the report."));
      return;
    }
    const titles = { self: "Self", total: "Total", number: "Line" };
    listing.replaceChildren(
      html(
        "div",
        { class: "line titles" },
        ...Object.entries(titles).map(([name, text]) => html("span", { class: name }, text)),
      ),
      ...listingRows(
        file,
        line ??
          greatest([...file.measured.values()], (line) => line.self)?.line ??
          profile.sources[source].missed?.[0] ??
          1,
      ),
    );
    const chosen = listing.querySelector(".chosen");
    if (chosen instanceof HTMLElement)
      listing.scrollTop = chosen.offsetTop - listing.clientHeight / 2;
  }
  if (covered.length > 0) show(covered[0]);
  chooser.addEventListener("change", () => show(Number(chooser.value)));

  /** @param {Method} method */
  function showMethod(method) {
    if (method.source !== undefined) show(method.source, method.line);
  }

  const title = heading(
    "Source",
    `A line's self time includes the built-ins it calls.${covered.length > 0 ? " Lines marked ✗ never ran." : ""}`,
    chooser.length > 0 && chooser,
  );
  const body =
    chooser.length > 0 ? listing : emptyState("No sample fell in the script's own code.");
  return { element: card(title, body), showMethod };
}

/**
 * @param {Profile} profile
 * @param {(method: Method) => void} choose
 */
function methodTable(profile, choose) {
  /** @param {Method} method */
  function name(method) {
    const text = shortenedName(method.name);
    const label = method.source === undefined ? text : button("link", text, () => choose(method));
    return html("span", { class: "named" }, swatch(`kind-${method.kind}`), label);
  }
  /** @type {Column<Method>[]} */
  const columns = [
    { title: "Method", cell: name, value: (method) => method.name },
    { title: "Self", cell: (method) => formatTime(method.self), value: (method) => method.self },
    { title: "Share", cell: (method) => shareBar(method.self, profile.total) },
    { title: "Total", cell: (method) => formatTime(method.total), value: (method) => method.total },
    { title: "Share", cell: (method) => shareBar(method.total, profile.total) },
  ];
  if (profile.methods.some((method) => method.compiled)) {
    columns.push({ title: "Compiled", cell: compiledShare });
  }
  const sampled = profile.methods.filter((method) => method.total > 0);
  return sortableTable("Methods", columns, sampled, 1);
}

/**
 * Returns a function that shows a method's source.
 * @param {HTMLElement} section
 * @param {Source[]} coverage
 * @param {Profile | null} profile
 * @returns {(method: Method) => void}
 */
function drawCode(section, coverage, profile) {
  const source = sourceView(
    withCoverage(profile ?? { sources: [], lines: [], total: 0 }, coverage),
  );
  if (!profile) {
    const title = heading(coverage.length > 0 ? "Methods" : "Methods and source", "");
    section.append(card(title, emptyState("No method was sampled.")));
    if (coverage.length > 0) section.append(source.element);
    return () => {};
  }
  const title = heading(
    "Methods",
    "Self is time in the method's own code; total adds all that it calls, built-ins too." +
      (profile.methods.some((method) => method.compiled)
        ? " Compiled is the part of self that ran as machine code."
        : ""),
  );
  const table = methodTable(profile, choose);
  /** @param {Method} method */
  function choose(method) {
    if (method.source === undefined) return;
    source.showMethod(method);
    table.mark(method);
  }
  section.append(card(title, table.element), source.element);
  const hottest = hottestMethod(profile);
  if (hottest) choose(hottest);
  return choose;
}
