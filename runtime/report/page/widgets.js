// The parts that every panel is made of.
//
// Nothing on this page is ever parsed as HTML: elements are made one by one, and a string becomes a
// text node. That is why a script's names stay text, whatever is in them.

/** @typedef {Node | string | false | null | undefined} Child Only nodes and strings are shown. */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} id Of an element in page.html. */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text */
function code(text) {
  return html("code", {}, text);
}

/**
 * A name that loses the end of its owner first when room is short, and keeps its member.
 * @param {string} name
 */
function shortenedName(name) {
  const dot = name.lastIndexOf(".");
  // The style sheet keeps four characters' room for an owner, which a shorter one would not fill.
  const parts = dot > 4 ? [name.slice(0, dot), name.slice(dot)] : [name];
  return html(
    "code",
    { class: "shortened-name", title: name },
    ...parts.map((part) => html("span", {}, part)),
  );
}

/** @param {Child[]} children */
function note(...children) {
  return html("p", { class: "note" }, ...children);
}

/** @param {Child[]} children Why a panel has nothing to show. */
function emptyState(...children) {
  return html("p", { class: "empty" }, ...children);
}

/**
 * @param {string} className
 * @param {Child} label
 * @param {() => void} action
 */
function button(className, label, action) {
  const element = html("button", { type: "button", class: className }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Child[]} controls
 */
function heading(title, explanation, ...controls) {
  return html("div", { class: "heading" }, html("h2", {}, title), note(explanation), ...controls);
}

/** @param {Child[]} children */
function card(...children) {
  return html("div", { class: "card" }, ...children);
}

/** @param {string} className Gives the colour. */
function swatch(className) {
  return html("i", { class: `swatch ${className}` });
}

/**
 * @param {Record<string, string>} entries From the class of a swatch to its meaning.
 * @param {string} keys What the keyboard does here.
 */
function legend(entries, keys) {
  const items = Object.entries(entries).map(([name, text]) => html("span", {}, swatch(name), text));
  return html("div", { class: "legend" }, ...items, note(keys));
}

/** @param {[string, Child][]} rows Those with nothing to say are left out. */
function facts(rows) {
  const cells = rows.flatMap(([name, value]) =>
    value ? [html("dt", {}, name), html("dd", {}, value)] : [],
  );
  return html("dl", { class: "facts" }, ...cells);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function shareBar(part, whole) {
  const style = `--share: ${whole > 0 ? (100 * part) / whole : 0}%`;
  return html("span", { class: "share", style }, formatShare(part, whole));
}

// The tooltip

/**
 * @param {string[]} lines
 * @param {number} x
 * @param {number} y
 */
function showTooltip(lines, x, y) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => html("div", {}, line)));
  tooltip.hidden = false;
  tooltip.style.left = "0"; // Or the window's edge would squeeze it before it is measured.
  const { width, height } = tooltip.getBoundingClientRect();
  tooltip.style.left = `${clamp(x + 12, 4, innerWidth - width - 20)}px`;
  tooltip.style.top = `${y + height + 20 > innerHeight ? y - height - 28 : y + 14}px`;
}

/**
 * @param {string[]} lines
 * @param {Element} element
 */
function showTooltipAt(lines, element) {
  const { left, bottom } = element.getBoundingClientRect();
  showTooltip(lines, left, bottom - 8);
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * Explains an element while the pointer or the keyboard's focus is on it.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {() => string[]} describe
 */
function withTooltip(element, describe) {
  element.onpointermove = (event) => showTooltip(describe(), event.clientX, event.clientY);
  element.onpointerleave = hideTooltip;
  if (element instanceof HTMLElement) {
    element.onfocus = () => element.matches(":focus-visible") && showTooltipAt(describe(), element);
    element.onblur = hideTooltip;
  }
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions By KeyboardEvent.key.
 */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    actions[event.key]();
  });
}

// Tables

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string} [value] What to sort by, if it can be sorted.
 */

const TABLE_ROWS_AT_ONCE = 100;

/**
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {number} firstSorted The index of a column.
 */
function sortableTable(label, columns, rows, firstSorted) {
  const body = html("tbody");
  const headers = columns.map(({ title, value }, index) =>
    html("th", { scope: "col" }, value ? button("link", title, () => sortBy(index)) : title),
  );
  const sorted = [...rows];
  const more = button("control", "Show more", showMore);

  /** @type {Row | undefined} */
  let marked;

  function showMark() {
    for (const [index, element] of [...body.rows].entries()) {
      element.ariaCurrent = sorted[index] === marked ? "true" : null;
    }
  }

  function showMore() {
    for (const row of sorted.slice(body.rows.length, body.rows.length + TABLE_ROWS_AT_ONCE)) {
      body.append(html("tr", {}, ...columns.map((column) => html("td", {}, column.cell(row)))));
    }
    more.hidden = body.rows.length === sorted.length;
    showMark();
  }

  /** @param {number} index */
  function sortBy(index) {
    const { value = () => 0 } = columns[index];
    const before = headers[index].getAttribute("aria-sort");
    const isText = rows.some((row) => typeof value(row) === "string");
    const ascends = before ? before === "descending" : isText;
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[index].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    sorted.sort((a, b) => {
      const [x, y] = ascends ? [value(a), value(b)] : [value(b), value(a)];
      return isText ? String(x).localeCompare(String(y)) : Number(x) - Number(y);
    });
    body.replaceChildren();
    showMore();
  }

  sortBy(firstSorted);
  const head = html("thead", {}, html("tr", {}, ...headers));
  const table = html("table", { "aria-label": label }, head, body);
  return {
    element: html("div", { class: "scroller table" }, table, more),
    /** @param {Row} row The chosen one. */
    mark(row) {
      marked = row;
      showMark();
    },
  };
}

// Waterfalls

// A shortened stage is drawn so many times as long as the next, so that lengths stay in order.
const SHORTENED_RATIO = 1.5;

/**
 * Picks up to three stages that leave no room to see the others, such as a heap dump.
 * @param {Stage[]} leaves
 * @param {number} length Of the whole.
 */
function dwarfingStages(leaves, length) {
  const longest = leaves.toSorted((a, b) => b.end - b.start - (a.end - a.start)).slice(0, 3);
  let rest = length;
  let count = 0;
  for (const [index, { start, end }] of longest.entries()) {
    rest -= end - start;
    if (rest > 0 && end - start > 4 * rest) count = index + 1;
  }
  return longest.slice(0, count);
}

/**
 * Nested stages, each with a bar that shows when it ran.
 * @param {string} title Of the first column.
 * @param {Stage[]} stages In the order they began.
 * @param {boolean} mayShorten
 */
function waterfall(title, stages, mayShorten) {
  const origin = stages[0].start;
  const length = Math.max(1, ...stages.map((stage) => stage.end - origin));
  const leaves = stages.filter((stage, index) => !(stages[index + 1]?.level > stage.level));
  const shortened = mayShorten ? dwarfingStages(leaves, length) : [];
  const others = stages.filter(
    ({ start, end }) => !shortened.some((stage) => start <= stage.start && stage.end <= end),
  );
  let drawn = Math.max(1, ...others.map(({ start, end }) => end - start));
  const cuts = shortened.toReversed().map(({ start, end }) => {
    drawn = Math.min(drawn * SHORTENED_RATIO, end - start);
    return { end, saved: end - start - drawn };
  });

  /** @param {number} time */
  const offset = (time) =>
    cuts.reduce((left, { end, saved }) => (end <= time ? left - saved : left), time - origin);
  /** @param {number} time */
  const percent = (time) => (100 * offset(time)) / offset(origin + length);

  const rows = stages.map((stage) => {
    const { start, end } = stage;
    const remark = stage.concurrent ? "concurrent" : stage.isReports && "the report's own work";
    const name = remark ? `${stage.name} (${remark})` : stage.name;
    const bar = html("div", {
      class: shortened.includes(stage)
        ? "bar shortened"
        : leaves.includes(stage)
          ? "bar"
          : "bar parent",
      style: `margin-left: ${percent(start)}%; width: ${percent(end) - percent(start)}%`,
    });
    const cells = [name, formatTime(end - start), bar].map((cell) => html("td", {}, cell));
    return withTooltip(
      html(
        "tr",
        { class: stage.isReports ? "reports" : "", style: `--level: ${stage.level}` },
        ...cells,
      ),
      () => [name, `${formatTime(end - start)}, ${formatShare(end - start, length)} of the whole`],
    );
  });
  const middle =
    shortened.length > 0 ? "A striped bar is shortened, to show the rest" : formatTime(length / 2);
  const marks = ["0", middle, formatTime(length)].map((text) => html("span", {}, text));
  const titles = [title, "Duration", html("div", { class: "scale" }, ...marks)];
  const head = html("tr", {}, ...titles.map((cell) => html("th", { scope: "col" }, cell)));
  return html("table", { class: "waterfall" }, html("thead", {}, head), html("tbody", {}, ...rows));
}
