// The heap's size and the pauses over time, and the phases of one collection.

/**
 * A pause that is not for a collection, such as a snapshot's, measures no survivors.
 * @param {Collector} gc
 */
function measuredCollections(gc) {
  return gc.collections.filter((collection) => collection.live > 0);
}

/**
 * @param {Box} box
 * @param {Scale} x
 * @param {Run} run
 */
function heapPlot(box, x, run) {
  const { gc } = run;
  const collections = measuredCollections(gc);
  const { axis, y } = valueAxis(
    box,
    "Heap",
    Math.max(liveTrend(run).most, ...gc.collections.map(({ heap }) => heap)) * 1.05,
    SIZE_UNITS,
  );
  if (collections.length === 0) return [axis];
  const origin = [box.left, box.bottom];
  const live = liveSeries(run).map(({ time, bytes }) => [x(time), y(bytes)]);
  const used = collections.flatMap(({ start, before, after }) => [
    [x(start), y(before)],
    [x(start), y(after)],
  ]);
  return [
    axis,
    areaChart([origin, ...live], box.bottom),
    polyline("curve used", [origin, ...used]),
    polyline(
      "curve size",
      collections.map(({ start, heap }) => [x(start), y(heap)]),
    ),
    ...(live.length <= 40
      ? live.map(([cx, cy]) => svg("circle", { class: "dot", cx, cy, r: 2.5 }))
      : []),
  ];
}

/**
 * @param {Box} box
 * @param {Scale} x
 * @param {Collection[]} collections
 */
function pausePlot(box, x, collections) {
  const longest = Math.max(...collections.map(({ pause }) => pause));
  const { axis, y } = valueAxis(box, "Pause", longest * 1.1, TIME_UNITS);
  const width = collections.length > 60 ? 1.5 : 4;
  const bars = collections.map(({ start, pause }) => {
    const height = Math.max(1, box.bottom - y(pause));
    return svg("rect", {
      class: "pause",
      x: x(start) - width / 2,
      y: box.bottom - height,
      width,
      height,
    });
  });
  return [axis, ...bars];
}

/** @param {Collection} collection */
function describeCollection({ id, start, pause, live }) {
  return [
    `Collection ${formatCount(id)}, at ${formatTime(start)}`,
    `Paused for ${formatTime(pause)}`,
    live > 0 ? `${formatSize(live)} survived` : "",
  ];
}

/**
 * Gives each collection the strip of the chart that is nearest to it.
 * @param {Box} box
 * @param {Scale} x
 * @param {Collection[]} collections
 * @param {(index: number) => void} choose
 */
function collectionTargets(box, x, collections, choose) {
  /** @param {number} index */
  const edge = (index) =>
    index === 0
      ? box.left
      : index === collections.length
        ? box.right
        : x((collections[index - 1].start + collections[index].start) / 2);
  return collections.map((collection, index) => {
    const width = Math.max(0, edge(index + 1) - edge(index));
    const target = svg("rect", {
      class: "target",
      x: edge(index),
      y: box.top,
      width,
      height: box.bottom - box.top,
    });
    target.addEventListener("click", () => choose(index));
    return withTooltip(target, () => describeCollection(collection));
  });
}

/** @param {Assists} assists */
function describeAssists({ count, sum, longest }) {
  return `${plural(count, "assist")} took ${formatTime(sum)}, and at most ${formatTime(longest)} each`;
}

/**
 * @param {Run} run
 * @param {Collection} collection
 */
function collectionDetails(run, collection) {
  const { count, cause, thread, start, before, after, live, native, assists, phases } = collection;
  const name = run.timeline.tracks.find((track) => track.id === thread)?.name;
  const survived = live > 0 ? `; the survivors take ${formatSize(live)}` : "";
  return [
    facts([
      ["When", `At ${formatTime(start)}${name ? `, on thread ${name}` : ""}`],
      ["Cause", collection.abandoned ? `${cause}; it was abandoned, and freed nothing` : cause],
      ["Marking", assists.count > 0 && describeAssists(assists)],
      ["In use", `${formatSize(before)} before, ${formatSize(after)} after${survived}`],
      ["Native", native > 0 && `The survivors stand for ${formatSize(native)} outside the heap`],
      ["Stands for", count > 1 && `${formatCount(count)} in a row, of which it paused longest`],
    ]),
    phases.length > 0 ? waterfall("Phase", phases, false) : emptyState("No phase was timed."),
  ];
}

/**
 * @param {HTMLElement} section
 * @param {Run} run
 */
function drawCollector(section, run) {
  const { gc } = run;
  const { collections } = gc;
  const longest = greatest(collections, ({ pause }) => pause);
  if (!longest) {
    section.append(
      card(
        heading("Collector", ""),
        emptyState("The script did not allocate enough to need a collection."),
      ),
    );
    return;
  }
  let chosen = collections.indexOf(longest);

  const plot = chart("Heap size and pauses over time", (width) => {
    const box = { left: 70, right: width - 4, top: 8, bottom: 340 };
    const x = linearScale(0, run.duration, box.left, box.right);
    const cursor = x(collections[chosen].start);
    const parts = [
      timeAxis(box, 0, run.duration),
      svg("line", { class: "cursor", x1: cursor, x2: cursor, y1: box.top, y2: box.bottom }),
      ...heapPlot({ ...box, bottom: 220 }, x, run),
      ...pausePlot({ ...box, top: 250 }, x, collections),
      ...collectionTargets(box, x, collections, choose),
    ];
    return { height: box.bottom + 36, parts };
  });

  const previous = button("control", "Previous", () => choose(chosen - 1));
  const next = button("control", "Next", () => choose(chosen + 1));
  const title = html("h2");
  const remark = note();
  const details = html("div", { id: "collection" });

  /** @param {number} index */
  function choose(index) {
    chosen = clamp(index, 0, collections.length - 1);
    title.textContent = `Collection ${formatCount(collections[chosen].id)}`;
    remark.textContent = collections[chosen] === longest ? "The longest pause." : "";
    // Not `disabled`, which would take the keyboard's focus away.
    previous.ariaDisabled = String(chosen === 0);
    next.ariaDisabled = String(chosen === collections.length - 1);
    details.replaceChildren(...collectionDetails(run, collections[chosen]));
    plot.redraw();
  }

  plot.element.tabIndex = 0;
  onKeys(plot.element, {
    ArrowLeft: () => choose(chosen - 1),
    ArrowRight: () => choose(chosen + 1),
    Home: () => choose(0),
    End: () => choose(Infinity),
  });
  const thinned =
    gc.count > collections.length ? ` The longest of every ${collections[0].count} is drawn.` : "";
  const assisted = gc.assists.count > 0 ? ` ${describeAssists(gc.assists)}.` : "";
  const hint = gc.avoidable ? " Some pauses were longer than a frame; try --gc=concurrent." : "";
  section.append(
    card(
      heading(
        "Collector",
        `${plural(gc.count, "collection")} paused the script for ${formatTime(gc.paused)}.${assisted}${hint}${thinned}`,
      ),
      plot.element,
      legend(
        {
          live: hasNativeBytes(gc) ? "Live, with native bytes" : "Live",
          used: "In use",
          size: "Heap size",
          pause: "Pause",
        },
        "Click or ← → chooses one",
      ),
    ),
    card(
      html("div", { class: "heading", "aria-live": "polite" }, title, remark, previous, next),
      details,
    ),
  );
  choose(chosen);
}
