// What was on the heap at its peak, or when the script ended: the classes, and the leak suspects.

/** @param {Heap} heap */
function reachableBytes({ totals }) {
  return totals.bytes - totals.unreachable_bytes;
}

/** @param {HeapPath["steps"][number]} step */
function stepText({ kind, text, count }) {
  if (kind === "elided") return `… ${formatCount(count)} more …`;
  return count > 1 ? `${text} (×${formatCount(count)})` : text;
}

/** @param {HeapPath} path From a root to an object. */
function pathView({ steps, target }) {
  const items = [...steps.map(stepText), target].map((text) => html("li", {}, code(text)));
  return html("ol", { class: "path" }, ...items);
}

/** @param {Heap} heap */
function classTable(heap) {
  /** @type {Column<HeapClass>[]} */
  const columns = [
    {
      title: "Class",
      cell: ({ name }) => shortenedName(name),
      value: ({ name }) => name,
    },
    { title: "Objects", cell: ({ count }) => formatCount(count), value: ({ count }) => count },
    {
      title: "Shallow",
      cell: ({ shallow }) => formatSize(shallow),
      value: ({ shallow }) => shallow,
    },
    {
      title: "Retained",
      cell: ({ retained }) => formatSize(retained),
      value: ({ retained }) => retained,
    },
    { title: "Share", cell: ({ retained }) => shareBar(retained, reachableBytes(heap)) },
  ];
  return sortableTable("Classes", columns, heap.classes, 3).element;
}

/** @param {Holders} holders */
function holderList({ holders, sharers, unlisted_sharers: unlisted }) {
  const rows = [...holders, ...sharers].map(({ count, example }) =>
    html("div", { class: "holder" }, count > 1 && `${formatCount(count)} by`, pathView(example)),
  );
  const rest = unlisted > 0 ? `And ${plural(unlisted, "other")}. ` : "";
  return html(
    "div",
    {},
    ...rows,
    note(`${rest}Removing one frees nothing that another holds too.`),
  );
}

/** @param {Origin} origin */
function originView({ class: name, bytes, frames }) {
  const calls = frames.map(({ method, file, line }, index) =>
    html(
      "div",
      { class: index ? "quiet" : "" },
      index > 0 && "from ",
      code(line > 0 ? `${file}:${line}` : method),
      line > 0 && ` in ${method}`,
    ),
  );
  return html("div", { class: "origin" }, ...calls, note(`About ${formatSize(bytes)} of ${name}`));
}

/**
 * @param {Heap} heap
 * @param {Suspect} suspect
 */
function suspectView(heap, suspect) {
  const { description, bytes, path, piles, example, shared, shared_pile, origins = [] } = suspect;
  const share = formatShare(bytes, reachableBytes(heap));
  const pileLines = piles.map(({ name, count, retained }) =>
    html("div", {}, `${formatCount(count)} × `, code(name), `, retaining ${formatSize(retained)}`),
  );
  return html(
    "div",
    { class: "suspect" },
    html("h3", {}, `${formatSize(bytes)} (${share}) is kept alive by ${description}`),
    facts([
      ["Held by", shared ? holderList(shared) : !!path?.steps.length && pathView(path)],
      ["Piled up", piles.length > 0 && html("div", {}, ...pileLines)],
      shared_pile ? ["Shared", holderList(shared_pile)] : ["Such as", example && pathView(example)],
      ["Made at", origins.length > 0 && html("div", {}, ...origins.map(originView))],
    ]),
  );
}

/** @param {Heap} heap */
function duplicatesNote(heap) {
  const { wasted, worst } = heap.duplicate_strings;
  if (wasted < Math.max(1024, reachableBytes(heap) / 100)) return null;
  const examples = worst.map(({ text, count }) => `${formatCount(count)} × ${text}`);
  return note(`Duplicate strings waste ${formatSize(wasted)}, led by ${examples.join(", ")}.`);
}

/**
 * @param {Heap} heap
 * @param {string} when
 * @param {Child} control
 */
function heapCards(heap, when, control) {
  const suspects = heap.suspects.map((suspect) => suspectView(heap, suspect));
  const unlisted = heap.totals.classes - heap.classes.length;
  return [
    card(
      heading("Classes", `${when}. Retained is all that would be freed with them.`, control),
      heap.classes.length > 0 ? classTable(heap) : emptyState("The script left no objects."),
      unlisted > 0 && note(`Not listed: ${plural(unlisted, "smaller class", "smaller classes")}.`),
      duplicatesNote(heap),
    ),
    card(
      heading("Leak suspects", `${when}. Where much of the heap has piled up, and who holds it.`),
      ...suspects,
      suspects.length === 0 &&
        emptyState("No suspects: nothing holds a tenth of the heap and at least 16 KB."),
    ),
  ];
}

/**
 * @param {HTMLElement} section
 * @param {Run} run
 */
function drawHeap(section, { heap, heapError, peak }) {
  let showsPeak = Boolean(peak?.heap);
  const toggle = button("control", "", () => {
    showsPeak = !showsPeak;
    draw();
    toggle.focus();
  });
  function draw() {
    const shown = showsPeak ? peak?.heap : heap;
    const when =
      peak && showsPeak ? `At the peak, ${formatTime(peak.time)} into the run` : "At the end";
    toggle.textContent = showsPeak ? "Show the end" : "Show the peak";
    section.replaceChildren(
      ...(shown
        ? heapCards(shown, when, heap && peak?.heap && toggle)
        : [card(heading("Heap", ""), emptyState(`The heap could not be read: ${heapError}.`))]),
    );
  }
  draw();
}
