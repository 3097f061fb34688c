// Threads, their spans and the counters on one time axis; and the shutdown, stage by stage.

/** @typedef {Span & {level: number}} PlacedSpan */

const LANE_HEIGHT = 20;
const ACTIVITY_HEIGHT = 12;
const COUNTER_HEIGHT = 46;
const ROW_GAP = 6;
const SHORTEST_VIEW_NS = 1000;
// These stages take and read what this page shows.
const REPORT_STAGES = /for report$|^Find live samples$|^Finish heap peak$/;

/**
 * Puts each span one level below the last that is still open when it starts.
 * @param {Span[]} spans By start, a parent before its child.
 * @returns {PlacedSpan[]}
 */
function placeSpans(spans) {
  /** @type {number[]} */
  const ends = [];
  return spans.map((span) => {
    // Spans of fibers may overlap without nesting, so the first free level is taken.
    const free = ends.findIndex((end) => end <= span.start);
    const level = free < 0 ? ends.length : free;
    ends[level] = span.end;
    return { ...span, level };
  });
}

/** @param {Span} span */
function spanLabel({ name, count }) {
  return count ? `${name} ×${formatCount(count)}` : name;
}

/** @param {Span} span */
function describeSpan(span) {
  const { start, end, busy } = span;
  const length = busy === undefined ? formatTime(end - start) : `${formatTime(busy)} in all`;
  return [spanLabel(span), `${length}, from ${formatTime(start)}`];
}

/** @param {Counter} counter */
function counterRange({ points }) {
  return {
    low: Math.min(...points.map((point) => point[1])),
    high: Math.max(...points.map((point) => point[2])),
  };
}

class TimelineView {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.tracks = run.timeline.tracks
      .filter(({ end, spans }) => end !== undefined || spans.length > 0)
      .map((track) => ({
        ...track,
        spans: placeSpans(track.spans),
      }));
    this.spans = this.tracks.flatMap((track) => track.spans);
    /** @type {PlacedSpan | null} The one that the keyboard is on. */
    this.current = null;
    this.start = 0;
    this.end = run.duration;
    this.box = { left: 0, right: 0, top: 0, bottom: 0 };

    this.chart = chart("Threads and counters over time", (width) => this.draw(width));
    this.reset = button("control", "Reset zoom", () => this.show(0, run.duration));
    this.reset.ariaDisabled = "true"; // Not `disabled`, which would take the focus away.
    const { element } = this.chart;
    element.tabIndex = 0;
    element.addEventListener("pointerdown", (event) => this.drag(event));
    element.addEventListener("blur", hideTooltip);
    onKeys(element, {
      "+": () => this.zoom(1 / 2),
      "=": () => this.zoom(1 / 2),
      "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-1 / 5),
      ArrowRight: () => this.pan(1 / 5),
      ArrowUp: () => this.step(-1),
      ArrowDown: () => this.step(1),
      Enter: () => this.current && this.show(this.current.start, this.current.end),
      Escape: () => this.show(0, run.duration),
    });
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  show(start, end) {
    const length = Math.min(Math.max(end - start, SHORTEST_VIEW_NS), this.run.duration);
    this.start = clamp(start, 0, this.run.duration - length);
    this.end = this.start + length;
    this.reset.ariaDisabled = String(length === this.run.duration);
    hideTooltip();
    this.chart.redraw();
  }

  /** @param {number} factor */
  zoom(factor) {
    const [middle, half] = [(this.start + this.end) / 2, ((this.end - this.start) * factor) / 2];
    this.show(middle - half, middle + half);
  }

  /** @param {number} fraction */
  pan(fraction) {
    const shift = (this.end - this.start) * fraction;
    this.show(this.start + shift, this.end + shift);
  }

  /** @param {number} direction Through the spans in view. */
  step(direction) {
    const spans = this.spans.filter((span) => this.isInView(span));
    if (spans.length === 0) return;
    const index = this.current ? spans.indexOf(this.current) + direction : 0;
    this.current = spans[clamp(index, 0, spans.length - 1)];
    this.chart.redraw();
    showTooltipAt(
      describeSpan(this.current),
      this.chart.element.querySelector(".current") ?? this.chart.element,
    );
  }

  /** @param {PointerEvent} press */
  drag(press) {
    if (press.button !== 0) return;
    const { element } = this.chart;
    /** @param {PointerEvent} event */
    const pixel = (event) =>
      clamp(event.clientX - element.getBoundingClientRect().left, this.box.left, this.box.right);
    const selection = svg("rect", { class: "selection", height: this.box.bottom });
    element.firstChild?.appendChild(selection);
    element.setPointerCapture(press.pointerId);
    let [from, to] = [0, 0];
    element.onpointermove = (event) => {
      [from, to] = [pixel(press), pixel(event)].sort((a, b) => a - b);
      fill(selection, { x: from, width: to - from }, []);
    };
    element.onlostpointercapture = () => {
      element.onpointermove = null;
      selection.remove();
      if (to - from > 4) this.show(this.timeAt(from), this.timeAt(to));
    };
  }

  /** @param {number} pixel */
  timeAt(pixel) {
    return linearScale(this.box.left, this.box.right, this.start, this.end)(pixel);
  }

  /** @param {number} time */
  x(time) {
    return linearScale(
      this.start,
      this.end,
      this.box.left,
      this.box.right,
    )(clamp(time, this.start, this.end));
  }

  /** @param {{start: number, end: number}} span */
  isInView({ start, end }) {
    return end >= this.start && start <= this.end;
  }

  /** @param {number} width */
  draw(width) {
    const { gc, timeline } = this.run;
    this.box = { left: Math.min(150, width / 4), right: width - 2, top: 0, bottom: 0 };
    const rows = [
      ...this.tracks.map((track) => this.drawTrack(track)),
      gc.count > 0 && this.drawPauses(gc.collections),
      ...timeline.counters.map((counter) => this.drawCounter(counter)),
    ];
    return {
      height: this.box.bottom + 36,
      parts: [timeAxis(this.box, this.start, this.end), ...rows],
    };
  }

  /**
   * Adds a row at the bottom of the box. Its parts are placed from its own top.
   * @param {string} name
   * @param {number} height
   * @param {Child[]} parts
   */
  addRow(name, height, parts) {
    const label = svg("text", { class: "label", y: 14 }, fitText(name, this.box.left - 8));
    const row = svg(
      "g",
      { transform: `translate(0 ${this.box.bottom})`, role: "group", "aria-label": name },
      label,
    );
    this.box.bottom += height + ROW_GAP;
    return fill(row, {}, parts);
  }

  /**
   * @param {string} className
   * @param {{start: number, end: number}} span
   * @param {number} y
   * @param {number} height
   */
  bar(className, { start, end }, y, height) {
    const width = Math.max(1, this.x(end) - this.x(start));
    return svg("rect", { class: className, x: this.x(start), y, width, height, rx: 2 });
  }

  /** @param {Omit<Track, "spans"> & {spans: PlacedSpan[]}} track */
  drawTrack({ id, name, start, end = this.run.duration, spans }) {
    const title = name || `thread ${id}`;
    const lanes = LANE_HEIGHT * Math.max(0, ...spans.map((span) => span.level + 1));
    const points = this.run.activity.threads.find((thread) => thread.id === id)?.points ?? [];
    const height = Math.max(LANE_HEIGHT, lanes + (points.length > 0 ? ACTIVITY_HEIGHT : 0));
    const life = withTooltip(this.bar("life", { start, end }, 0, height), () => [
      title,
      `From ${formatTime(start)} to ${formatTime(end)}`,
      points.length > 0 ? `On the CPU for ${formatTime(points[points.length - 1][1])} of that` : "",
    ]);
    const parts = spans
      .filter((span) => this.isInView(span))
      .flatMap((span) => this.drawSpan(span));
    return this.addRow(title, height, [
      this.isInView({ start, end }) && life,
      this.drawActivity(points, lanes + 1, height),
      ...parts,
    ]);
  }

  /**
   * The height at each time is the share of it for which the thread was on the CPU.
   * @param {[number, number][]} points
   * @param {number} top
   * @param {number} bottom
   */
  drawActivity(points, top, bottom) {
    const outline = points.slice(1).flatMap(([end, cpu], index) => {
      const [start, cpuBefore] = points[index];
      const y = bottom - (bottom - top) * clamp((cpu - cpuBefore) / (end - start || 1), 0, 1);
      return this.isInView({ start, end })
        ? [
            [this.x(start), y],
            [this.x(end), y],
          ]
        : [];
    });
    if (outline.length === 0) return null;
    return polyline("running", [
      [outline[0][0], bottom],
      ...outline,
      [outline[outline.length - 1][0], bottom],
    ]);
  }

  /** @param {PlacedSpan} span */
  drawSpan(span) {
    const y = span.level * LANE_HEIGHT;
    const bar = this.bar("span", span, y + 1, LANE_HEIGHT - 2);
    bar.classList.toggle("fold", span.count !== undefined);
    bar.classList.toggle("current", span === this.current);
    const text = fitText(spanLabel(span), this.x(span.end) - this.x(span.start) - 6);
    return [
      withTooltip(bar, () => describeSpan(span)),
      text && svg("text", { class: "label", x: this.x(span.start) + 4, y: y + 14 }, text),
    ];
  }

  /** @param {Collection[]} collections */
  drawPauses(collections) {
    const bars = collections.map((collection) => {
      const span = { start: collection.start, end: collection.start + collection.pause };
      return (
        this.isInView(span) &&
        withTooltip(this.bar("pause", span, 3, LANE_HEIGHT - 6), () =>
          describeCollection(collection),
        )
      );
    });
    return this.addRow("Collector pauses", LANE_HEIGHT, bars);
  }

  /** @param {Counter} counter */
  drawCounter(counter) {
    const { name, points } = counter;
    const { low, high } = counterRange(counter);
    const floor = Math.min(0, low);
    const y = linearScale(floor, Math.max(0, high), COUNTER_HEIGHT, 2);
    // A counter keeps its value until it is next set.
    const steps = points.flatMap(([time, least, most, last], index) => {
      const end = points[index + 1]?.[0] ?? this.run.duration;
      if (!this.isInView({ start: time, end })) return [];
      const values = time < this.start ? [last] : [least, most, last];
      return [...values.map((value) => [this.x(time), y(value)]), [this.x(end), y(last)]];
    });
    const target = this.bar("target", this, 0, COUNTER_HEIGHT);
    target.onpointerleave = hideTooltip;
    target.onpointermove = ({ clientX, clientY }) => {
      const time = this.timeAt(clientX - this.chart.element.getBoundingClientRect().left);
      const point = points.findLast(([start]) => start <= time);
      showTooltip(
        [name, `${point ? formatValue(point[3]) : "Not set"} at ${formatTime(time)}`],
        clientX,
        clientY,
      );
    };
    return this.addRow(name, COUNTER_HEIGHT, [
      svg(
        "text",
        { y: 29 },
        fitText(`${formatValue(floor)} to ${formatValue(Math.max(0, high))}`, this.box.left),
      ),
      svg(
        "text",
        { y: 43 },
        fitText(`last ${formatValue(points[points.length - 1][3])}`, this.box.left),
      ),
      steps.length > 0 && areaChart(steps, y(0)),
      target,
    ]);
  }
}

/**
 * @param {HTMLElement} section
 * @param {Run} run
 */
function drawTimeline(section, run) {
  const { cell, dropped, counters } = run.timeline;
  const view = new TimelineView(run);
  const remarks = [
    counters.length === 0 &&
      "No counters: GlobalRef, WeakRef and Trace.counter would each add a row.",
    cell > 0 &&
      `Neighbouring spans shorter than ${formatTime(cell)} are drawn as one, with their count.`,
    dropped > 0 && `${plural(dropped, "event")} did not fit; --trace keeps them all.`,
  ];
  section.append(
    heading(
      "Timeline",
      "When each thread ran, its spans, the pauses, and the counters.",
      button("control", "Zoom in", () => view.zoom(1 / 2)),
      button("control", "Zoom out", () => view.zoom(2)),
      view.reset,
    ),
    view.chart.element,
    legend(
      { running: "Running", waiting: "Waiting", span: "Span" },
      "Drag or + − zooms · ← → pans · ↑ ↓ chooses a span, and Enter zooms to it · Esc resets",
    ),
    ...remarks.flatMap((remark) => (remark ? [note(remark)] : [])),
  );
  view.chart.redraw();
}

/**
 * @param {HTMLElement} section
 * @param {Run} run
 */
function drawShutdown(section, run) {
  const spans = placeSpans(run.shutdown.tracks[0]?.spans ?? []);
  const own = spans.filter(({ name }) => REPORT_STAGES.test(name));
  const stages = spans.map((span) => ({
    ...span,
    isReports: own.some(
      ({ start, end }) => start <= span.start && span.end <= end && span.start < end,
    ),
  }));
  if (stages.length === 0) {
    section.append(heading("Shutdown", ""), emptyState("No shutdown was traced."));
    return;
  }
  const slowest = greatest(
    stages.filter(({ level, isReports }) => level === 1 && !isReports),
    ({ start, end }) => end - start,
  );
  const ownTime = own.reduce((sum, { start, end }) => sum + end - start, 0);
  const took = `It took ${formatTime(stages[0].end - stages[0].start)}, of which ${formatTime(ownTime)} was this report's own work.`;
  section.append(
    heading(
      "Shutdown",
      slowest ? `${took} Of the rest, the longest stage was “${slowest.name}”.` : took,
    ),
    waterfall("Stage", stages, true),
  );
}
