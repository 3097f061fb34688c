// How the live heap changed over the run. Every chart of it and every sentence about it is made
// from the one series here, so that they cannot disagree.

/** @typedef {{time: number, bytes: number}} LivePoint */

// Survivors include the VM's own objects and the other counts do not, so a smaller change means nothing.
const LEAST_CHANGE = 2 ** 20;

/**
 * The survivors of each collection, and what was counted at the peak and the end. A dump's own total
 * would not do: it is up to half as large again, and a steady heap would seem to jump at the end.
 * @param {Run} run
 * @returns {LivePoint[]}
 */
function liveSeries({ gc, peak, heap, liveAtEnd, activity }) {
  const points = measuredCollections(gc).map(({ start, live, native }) => ({
    time: start,
    bytes: live + native,
  }));
  if (peak) points.push({ time: peak.time, bytes: peak.bytes });
  if (heap || liveAtEnd > 0) points.push({ time: activity.end, bytes: liveAtEnd });
  return points.sort((a, b) => a.time - b.time);
}

/** @param {Collector} gc */
function hasNativeBytes(gc) {
  return gc.collections.some(({ native }) => native > 0);
}

/**
 * Tells whether a series falls by more than `swing`, and later rises by as much.
 * @param {LivePoint[]} points
 * @param {number} swing
 */
function hasSwung(points, swing) {
  let [high, low] = [0, Infinity];
  return points.some(({ bytes }) => {
    high = Math.max(high, bytes);
    if (high - bytes > swing) low = Math.min(low, bytes);
    return bytes - low > swing;
  });
}

/**
 * @param {Run} run
 * @returns {{shape: "flat" | "fell" | "levelled" | "grew", text: string, most: number}}
 */
function liveTrend(run) {
  const points = liveSeries(run);
  const top = greatest(points, ({ bytes }) => bytes) ?? { time: 0, bytes: 0 };
  const most = top.bytes;
  /** @type {(shape: "flat" | "fell" | "levelled" | "grew", words: string) => ReturnType<typeof liveTrend>} */
  const trend = (shape, words) => ({ shape, most, text: words && `The live heap ${words}.` });
  if (points.length < 2) return trend("flat", "");
  if (most < LEAST_CHANGE) return trend("flat", `stayed under ${formatSize(LEAST_CHANGE)}`);

  const last = points[points.length - 1];
  const least = Math.min(...points.map(({ bytes }) => bytes));
  if (most - least < Math.max(LEAST_CHANGE, most / 10)) {
    return trend("flat", `stayed between ${formatSize(least)} and ${formatSize(most)}`);
  }
  const near = (most - least) / 10;
  const reached = points.find(({ bytes }) => bytes >= most - near) ?? top;
  const isFarBelow = (/** @type {LivePoint} */ { bytes }) => most - bytes > 3 * near;
  if (hasSwung(points, 3 * near)) {
    return trend(
      "fell",
      `went up and down, as high as ${formatSize(most)}, and ended at ${formatSize(last.bytes)}`,
    );
  }
  if (isFarBelow(last)) {
    return trend(
      "fell",
      `reached ${formatSize(most)} at ${formatTime(top.time)}, and was down to ${formatSize(last.bytes)} at the end`,
    );
  }
  const growth = `from ${formatSize(points[0].bytes)} to ${formatSize(most)}`;
  // Near its limit a heap collects again and again, and would seem to have stood still.
  if (run.failures.at(-1)?.isMemory)
    return trend("grew", `kept growing, ${growth}, until memory ran out`);
  if (reached.time < 0.6 * last.time) {
    return trend(
      "levelled",
      `grew to about ${formatSize(most)} by ${formatTime(reached.time)}, and then levelled off`,
    );
  }
  const rise = points.findIndex(({ bytes }) => bytes > least + near);
  const calm = points[rise - 1]?.time ?? 0;
  if (calm < last.time / 2) return trend("grew", `kept growing, ${growth}`);
  return trend(
    "grew",
    `stayed under ${formatSize(least + near)} until ${formatTime(calm)}, and then grew to ${formatSize(most)}`,
  );
}

/**
 * Says why the figures of the dump on show are not those of the chart, where a reader would notice.
 * @param {Run} run
 * @param {Heap} heap
 */
function dumpCaveats(run, heap) {
  const { peak, liveAtEnd, gc } = run;
  const isPeak = heap === peak?.heap;
  const live = isPeak ? peak.bytes : liveAtEnd;
  const isLarger = (/** @type {number} */ bytes) =>
    bytes > 1.1 * live && bytes > live + LEAST_CHANGE / 4;
  return [
    isPeak &&
      isLarger(peak.most) &&
      ` The dump was taken at ${formatSize(live)}, and the true peak was at most ${formatSize(Math.max(peak.most, liveTrend(run).most))}.`,
    isLarger(reachableBytes(heap)) &&
      ` A dump counts lists and strings as a JVM would, so its ${formatSize(reachableBytes(heap))} are ${formatSize(live)} in the chart.`,
    hasNativeBytes(gc) && " Native bytes are included.",
  ];
}

/** @param {Run} run */
function liveSparkline(run) {
  const points = liveSeries(run);
  if (points.length < 2) return null;
  const most = Math.max(LEAST_CHANGE, liveTrend(run).most);
  const duration = points[points.length - 1].time;
  return chart("The live heap over time", (width) => {
    const [left, top, bottom] = [54, 6, 56];
    const x = linearScale(0, duration, left, width);
    const y = linearScale(0, most, bottom, top);
    const end = { "text-anchor": "end" };
    const parts = [
      svg("line", { class: "grid", x1: left, x2: width, y1: bottom, y2: bottom }),
      areaChart(
        points.map(({ time, bytes }) => [x(time), y(bytes)]),
        bottom,
      ),
      svg("text", { x: left - 6, y: top + 6, ...end }, formatSize(most)),
      svg("text", { x: left - 6, y: bottom + 3, ...end }, "0"),
      svg(
        "text",
        { x: (left + width) / 2, y: bottom + 14, "text-anchor": "middle" },
        "The live heap over time",
      ),
      svg("text", { x: width, y: bottom + 14, ...end }, formatTime(duration)),
    ];
    return { height: bottom + 17, parts };
  }).element;
}
