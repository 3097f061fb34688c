// The flame graph. Callers are above what they call, and a frame's width is its share of the time.
// Frames are buttons, so the browser does the hit testing, the clipping and the focus.

const FRAME_HEIGHT = 24;
// Of the zoomed frame's width: about a pixel.
const NARROWEST_FRAME = 1 / 1000;
const READABLE_FRAME = 1 / 20;

/** The frames that stand for no method. */
const PSEUDO_FRAMES = new Map([
  ["[unknown]", "samples whose stack could not be taken in time, or was not known"],
  ["[truncated]", "the middle of a stack that was too deep to keep"],
  ["[compiler]", "compiling a module"],
  ["[outside scripts]", "work of the host or the VM, with no script on the stack"],
]);

/** @typedef {{noun: string, format: (amount: number) => string}} Measure What a width stands for. */

class FlameGraph {
  /**
   * @param {Profile} profile
   * @param {Measure} measure
   * @param {(method: Method) => void} choose
   */
  constructor(profile, measure, choose) {
    this.profile = profile;
    this.measure = measure;
    this.choose = choose;
    this.whole = buildCallTree(profile);
    this.root = this.zoomed = this.focused = this.whole;
    /** @type {Method | null} The one whose callers are shown. */
    this.callee = null;
    /** @type {FlameFrame[]} The widest first. */
    this.matches = [];
    this.current = 0;
    /** @type {Map<FlameFrame, HTMLElement>} */
    this.buttons = new Map();

    this.element = html("div", { class: "flame", role: "group", "aria-label": "Call stacks" });
    this.scroller = html("div", { class: "scroller" }, this.element);
    this.found = html("output", { class: "note" });
    this.caption = html("span");
    this.reset = button("control", "Reset zoom", () => this.zoom(this.root));
    this.callers = button("control", "Callers", () => this.toggleCallers());
    this.fold = button("control", "Fold recursion", () => {
      this.fold.ariaPressed = String(this.fold.ariaPressed !== "true");
      this.rebuild();
    });
    this.fold.ariaPressed = "false";
    this.next = button("control", "Next match", () => this.step(1));
    this.search = html("input", {
      class: "control",
      type: "search",
      placeholder: "Search methods",
      "aria-label": "Search methods",
    });
    this.search.addEventListener("input", () => this.findMatches());
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    });
    onKeys(this.element, {
      ArrowUp: () => this.focus(this.focused.parent),
      ArrowDown: () => this.focus(this.focused.children.find((child) => this.buttons.has(child))),
      ArrowLeft: () => this.focusBeside(-1),
      ArrowRight: () => this.focusBeside(1),
      Escape: () => this.zoom(this.root),
    });
    this.rebuild();
  }

  rebuild() {
    const tree = this.fold.ariaPressed === "true" ? foldRecursion(this.whole) : this.whole;
    this.root = this.zoomed = this.focused = this.callee ? mergeCallers(tree, this.callee) : tree;
    this.callers.ariaPressed = String(this.callee !== null);
    this.caption.textContent = this.callee
      ? `Callers of ${this.callee.name} are below it.`
      : "Callers are on top.";
    this.draw();
    this.findMatches();
  }

  /** The method that the reader has searched for, or else zoomed to. */
  subject() {
    return this.matches[this.current]?.method ?? this.zoomed.method;
  }

  toggleCallers() {
    this.callee = this.callee ? null : this.subject();
    this.rebuild();
  }

  /** @param {FlameFrame} frame */
  zoom(frame) {
    this.zoomed = frame;
    this.draw();
    this.focus(frame);
    if (frame.method) this.choose(frame.method);
  }

  /**
   * Only one frame is a stop for the Tab key; the arrows reach the rest.
   * @param {FlameFrame | null | undefined} frame
   */
  focus(frame) {
    if (!frame) return;
    this.buttons.get(this.focused)?.setAttribute("tabindex", "-1");
    this.focused = frame;
    this.buttons.get(frame)?.setAttribute("tabindex", "0");
    this.buttons.get(frame)?.focus();
  }

  /** @param {number} direction */
  focusBeside(direction) {
    const row = [...this.buttons.keys()].filter((frame) => frame.depth === this.focused.depth);
    this.focus(row[row.indexOf(this.focused) + direction]);
  }

  /** @param {FlameFrame} frame */
  isMatch(frame) {
    const query = this.search.value.trim().toLowerCase();
    return (
      query !== "" &&
      (frame.parent !== null || frame.method !== null) &&
      frame.name.toLowerCase().includes(query)
    );
  }

  findMatches() {
    this.matches = outermostFrames(this.root, (frame) => this.isMatch(frame)).sort(
      (a, b) => b.total - a.total,
    );
    this.current = 0;
    this.step(0);
  }

  /**
   * Brings a match into view, zooming towards it if it is too narrow to read.
   * @param {number} direction
   */
  step(direction) {
    const count = this.matches.length;
    this.current = count && (this.current + direction + count) % count;
    const match = this.matches[this.current];
    if (match) {
      let view = match;
      while (view.parent && view.parent.total * READABLE_FRAME <= match.total) view = view.parent;
      this.zoomed = view;
      this.focused = match;
      if (match.method) this.choose(match.method);
    }
    this.draw();
    if (match)
      this.scroller.scrollTop = match.depth * FRAME_HEIGHT - this.scroller.clientHeight / 2;
    const share = formatShare(
      this.matches.reduce((sum, { total }) => sum + total, 0),
      this.whole.total,
    );
    this.found.value = match
      ? `Match ${this.current + 1} of ${formatCount(count)}; ${share} of the ${this.measure.noun} in all`
      : this.search.value.trim() && "No match";
    this.next.hidden = count < 2;
  }

  draw() {
    this.buttons.clear();
    for (let frame = this.zoomed.parent; frame; frame = frame.parent)
      this.drawFrame(frame, 0, 1).classList.add("above");
    this.drawTree(this.zoomed);
    const depth = Math.max(...[...this.buttons.keys()].map((frame) => frame.depth));
    this.element.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
    this.element.replaceChildren(...this.buttons.values());
    this.element.classList.toggle("searching", this.matches.length > 0 && !this.callee);
    this.reset.disabled = this.zoomed === this.root;
    const hasSubject = Boolean(this.callee ?? this.subject());
    this.callers.ariaDisabled = String(!hasSubject);
    this.callers.title = hasSubject ? "" : "First search for a method, or click one";
  }

  /** @param {FlameFrame} frame */
  drawTree(frame) {
    const { start, total } = this.zoomed;
    if (frame.total < total * NARROWEST_FRAME) return;
    this.drawFrame(frame, (frame.start - start) / total, frame.total / total);
    for (const child of frame.children) this.drawTree(child);
  }

  /**
   * @param {FlameFrame} frame
   * @param {number} left
   * @param {number} width
   */
  drawFrame(frame, left, width) {
    const { total } = this.profile;
    const { noun, format } = this.measure;
    const share = formatShare(frame.total, total);
    const label =
      width > 0.02 &&
      html("span", {}, frame.name, html("span", { style: "opacity: 0.75" }, ` ${share}`));
    const element = button(`kind-${frame.method?.kind ?? "other"}`, label, () => this.zoom(frame));
    element.classList.toggle("match", this.isMatch(frame));
    element.classList.toggle("current", frame === this.matches[this.current]);
    // The more a method takes itself, the hotter its colour.
    const heat = 100 * Math.sqrt((frame.method?.own ?? 0) / total);
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * FRAME_HEIGHT}px; --heat: ${heat}%`;
    fill(
      element,
      { style, tabindex: frame === this.focused ? 0 : -1, "aria-label": `${frame.name}, ${share}` },
      [],
    );
    this.buttons.set(frame, element);
    const source = frame.method?.source;
    return withTooltip(element, () => [
      frame.name,
      `${format(frame.total)} of ${noun} (${share})${this.callee ? "" : `, ${format(frame.self)} of it self`}`,
      source === undefined
        ? (PSEUDO_FRAMES.get(frame.name) ?? "")
        : `${this.profile.sources[source].name}:${frame.method?.line}`,
    ]);
  }

  /**
   * @param {HTMLElement} section
   * @param {string} title
   */
  appendTo(section, title) {
    const { samples, misses, methods } = this.profile;
    const missed = misses > 0 ? `, ${formatCount(misses)} missed` : "";
    const explanation = `Width is ${this.measure.noun}, from ${plural(samples, "sample")}${missed}. `;
    const kinds = {
      "kind-script": "Script",
      "kind-built-in": "Built-in",
      "kind-foreign": "Foreign",
      "kind-collector": "Collector",
    };
    const pseudo = methods.filter(({ name, total }) => total > 0 && PSEUDO_FRAMES.has(name));
    section.append(
      heading(
        title,
        explanation,
        this.found,
        this.fold,
        this.callers,
        this.reset,
        this.search,
        this.next,
      ),
      this.scroller,
      legend(kinds, "Click or Enter zooms · arrows move · Esc resets"),
      ...pseudo.map(({ name }) => note(code(name), ` is ${PSEUDO_FRAMES.get(name)}.`)),
    );
    section.querySelector(".heading > .note")?.append(this.caption);
  }
}

/**
 * @param {HTMLElement} section
 * @param {Profile | null} profile
 * @param {(method: Method) => void} choose
 */
function drawFlameGraph(section, profile, choose) {
  if (!profile) {
    section.append(heading("Flame graph", ""), emptyState("There are no samples to draw."));
    return;
  }
  const graph = new FlameGraph(
    profile,
    { noun: `${profile.clock} time`, format: formatTime },
    choose,
  );
  fill(graph.search, { id: "search", placeholder: "Search methods  ( / )" }, []);
  graph.appendTo(section, "Flame graph");
  if (profile.leftOut > 0) {
    section.append(
      note(
        `Left out: ${formatTime(profile.leftOut)} in which this report dumped the growing heap.`,
      ),
    );
  }
  if (profile.clock === "wall") {
    section.append(
      note("Each thread and each waiting fiber counts, so wall time can exceed the run's."),
    );
  }
}

/**
 * @param {HTMLElement} section
 * @param {Profile | undefined} profile
 */
function drawAllocations(section, profile) {
  if (!profile?.total) {
    section.append(heading("Allocations", ""), emptyState("No allocation was sampled."));
    return;
  }
  new FlameGraph(profile, { noun: "memory allocated", format: formatSize }, () => {}).appendTo(
    section,
    "Allocations",
  );
  section.append(
    note(`About ${formatSize(profile.total)} was allocated in all, garbage included.`),
  );
}
