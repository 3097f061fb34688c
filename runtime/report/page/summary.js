// The first screen: the run's figures, and where the time and the memory went, in plain words.

// With fewer samples, shares are mostly chance.
const FEW_SAMPLES = 30;
// A method with less of the time is only the largest, and is not called a hot spot.
const HOT_SHARE = 0.2;
// Any run waits a moment, for its files.
const LEAST_WAIT_NS = 50e6;
const SHOWN_CALLS = 4;

/**
 * @param {number} part
 * @param {number} whole
 */
function shareInWords(part, whole) {
  return formatShare(part, whole, 0).replace("<", "under ").replace(">", "over ");
}

/** @param {Run} run */
function figures({ duration, profile, gc, heap }) {
  /** @type {[string, string | undefined | false][]} */
  const entries = [
    ["run time", formatTime(duration)],
    [`${profile?.clock} time sampled`, profile && profile.total > 0 && formatTime(profile.total)],
    [gc.count === 1 ? "collection" : "collections", formatCount(gc.count)],
    ["longest pause", gc.count > 0 && formatTime(gc.longest)],
    ["peak heap size", formatSize(gc.peak)],
    [
      `reachable at the end${hasNativeBytes(gc) ? ", with native bytes" : ""}`,
      heap && formatSize(reachableBytes(heap)),
    ],
  ];
  const items = entries.map(
    ([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value)),
  );
  return html("dl", { class: "figures" }, ...items);
}

/** @typedef {{verdict: Child[], detail: Child[], evidence?: Child[]}} Finding */

/**
 * @param {Profile} profile
 * @param {number} source
 * @param {number} chosen
 */
function excerpt(profile, source, chosen) {
  const file = annotate(profile, source);
  const numbers = [-2, -1, 0, 1, 2]
    .map((offset) => chosen + offset)
    .filter((number) => number >= 1 && number <= file.count);
  const rows = numbers.map((number) =>
    file.row(number, { isChosen: number === chosen, showsTotal: false }),
  );
  return rows.length > 0 && html("div", { class: "listing" }, ...rows);
}

/** @param {Run} run */
function pauseSentence({ gc, duration }) {
  return gc.count > 0 && `Collector pauses took ${shareInWords(gc.paused, duration)} of the run.`;
}

/**
 * For how long the whole program waited. A thread in native code may be waiting or working, so it
 * is no more than the time for which the busiest was off the CPU.
 * @param {Activity} activity
 */
function waitingTime({ end, idle, threads }) {
  const busiest = Math.max(
    0,
    ...threads.map(({ points }) => points.findLast(([time]) => time <= end)?.[1] ?? 0),
  );
  return clamp(end - busiest, 0, idle);
}

/**
 * The figures are those of the method table and of the source, which count built-ins differently.
 * @param {Profile} profile
 * @param {Method} method
 * @param {Line} line
 */
function hotSpotDetail(profile, method, line) {
  const share = (/** @type {number} */ time) => shareInWords(time, profile.total);
  const place = code(`${profile.sources[line.source].name}:${line.line}`);
  if (profile.samples < FEW_SAMPLES) {
    return ["No method had more of them than ", code(method.name), ", most often at ", place, ". "];
  }
  return [
    share(method.self) !== share(method.own) &&
      `That includes the built-ins that it calls and the collector; its own code took ${share(method.self)}. `,
    "Its hottest line is ",
    place,
    `, with ${share(method.onLine)}`,
    share(line.self) !== share(method.onLine) &&
      `, or ${share(line.self)} with the other functions on that line`,
    ". ",
  ];
}

/**
 * @param {Run} run
 * @param {Profile | null} profile
 * @returns {Finding}
 */
function hotSpotFinding(run, profile) {
  if (!profile) {
    const interval = run.profile
      ? `The profiler looks every ${formatTime(run.profile.interval)}, and never found the script running. `
      : "";
    return {
      verdict: ["No time was sampled."],
      detail: [interval, `The whole run took ${formatTime(run.duration)}.`],
    };
  }
  const method = hottestMethod(profile);
  const line = profile.lines.find(
    ({ source, line }) => source === method?.source && line === method.line,
  );
  if (!method || !line) {
    return { verdict: ["No sample fell in the script's own code."], detail: [pauseSentence(run)] };
  }
  const share = `${shareInWords(method.own, profile.total)} of the ${profile.clock} time`;
  const verdict =
    profile.samples < FEW_SAMPLES
      ? [`Too few samples to name a hot spot: only ${profile.samples}.`]
      : method.own < HOT_SHARE * profile.total
        ? ["No hot spot: ", code(method.name), ` leads with ${share}.`]
        : [code(method.name), ` took ${share}.`];
  return {
    verdict,
    detail: [...hotSpotDetail(profile, method, line), pauseSentence(run)],
    evidence: [excerpt(profile, line.source, line.line)],
  };
}

/**
 * A profile of CPU time has nothing of a wait, so it is not the answer for a run that mostly waited.
 * @param {Run} run
 * @param {Profile | null} profile
 * @returns {Finding}
 */
function timeFinding(run, profile) {
  const finding = hotSpotFinding(run, profile);
  const { end } = run.activity;
  const waited = waitingTime(run.activity);
  if (run.profile?.clock === "wall" || waited < Math.max(end / 2, LEAST_WAIT_NS)) return finding;
  return {
    verdict: [`The script waited for ${shareInWords(waited, end)} of its ${formatTime(end)}.`],
    detail: [
      code("--profile-mode=wall"),
      " shows where. ",
      ...(profile
        ? [
            `As for the ${formatTime(profile.total)} of CPU time: `,
            ...finding.verdict,
            " ",
            ...finding.detail,
          ]
        : []),
    ],
    evidence: finding.evidence,
  };
}

/** @param {HeapPath} path */
function holderName({ steps }) {
  const last = steps.slice(-2);
  if (last[0].kind === "root")
    return last
      .map(stepText)
      .join(" → ")
      .replace(/ on thread "main"/, "");
  return last.map(stepText).join(".").replaceAll(".[", "[");
}

/**
 * Names a suspect's holder, or the two main collections that share its pile.
 * @param {Suspect} suspect
 * @returns {Child[]} The subject of a sentence, and its verb.
 */
function holderPhrase({ path, shared_pile: pile, description }, verbs = ["holds", "both hold"]) {
  if (pile) {
    const [first, second] = [pile.holders[0], pile.sharers[0]].map(({ example }) => {
      const item = example.steps.findLastIndex(({ kind }) =>
        ["index", "value", "key"].includes(kind),
      );
      return code(
        holderName({ ...example, steps: example.steps.slice(0, item > 0 ? item : undefined) }),
      );
    });
    if (first.textContent !== second.textContent) return [first, " and ", second, ` ${verbs[1]} `];
  }
  return [
    path?.steps.length ? code(holderName(path)) : description.replace(/^./, (c) => c.toUpperCase()),
    ` ${description === "several roots" ? verbs[1].replace("both ", "") : verbs[0]} `,
  ];
}

/**
 * @param {Run} run
 * @returns {Finding}
 */
function memoryFinding(run) {
  const peak = run.peak?.heap;
  const heap = peak ?? run.heap;
  const trend = liveTrend(run);
  const chart = liveSparkline(run);
  if (!heap) {
    return {
      verdict: ["The heap could not be read."],
      detail: [`${run.heapError}. `, trend.text],
      evidence: [chart],
    };
  }
  const total = reachableBytes(heap);
  const [suspect] = heap.suspects;
  if (!suspect) {
    const verdicts = {
      flat: "Nothing looks like a leak.",
      fell: `The heap peaked at ${formatSize(trend.most)}.`,
      levelled: "No one holder stands out.",
      grew: "The heap grew, but no one holder stands out.",
    };
    const when = peak ? "At its peak the script had" : "The script ended with";
    return {
      verdict: [verdicts[trend.shape]],
      detail: [
        `${when} ${formatSize(total)} reachable, and no large pile in it. `,
        trend.text,
        ...dumpCaveats(run, heap),
      ],
      evidence: [chart],
    };
  }
  const { path, piles, example, bytes, origins } = suspect;
  const amount = `${formatSize(bytes)}, ${shareInWords(bytes, total)} of the heap`;
  const [pile] = piles;
  const origin = origins?.[0]?.frames.find(({ line }) => line > 0);
  const shared = heap.suspects.slice(1).find((other) => other.shared_pile);
  const lasting = peak && run.heap?.suspects[0];
  const shown = example ?? path;
  return {
    verdict: peak
      ? [...holderPhrase(suspect, ["held", "both held"]), `${amount} at its peak.`]
      : [...holderPhrase(suspect), `${amount}.`],
    detail: [
      ...(pile ? [`The pile is ${formatCount(pile.count)} × `, code(pile.name), ". "] : []),
      ...(origin
        ? ["The line that made the most is ", code(`${origin.file}:${origin.line}`), ". "]
        : []),
      ...(shared
        ? [...holderPhrase(shared, ["shares", "share"]), `${formatSize(shared.bytes)} more. `]
        : []),
      trend.text,
      ...(lasting
        ? [" At the end, ", ...holderPhrase(lasting), `${formatSize(lasting.bytes)}.`]
        : []),
      ...dumpCaveats(run, heap),
    ],
    evidence: [shown && pathView(shown), chart],
  };
}

/** @param {Run} run */
function endingView({ earlyEnd, failures, failureCount }) {
  if (!earlyEnd && failureCount === 0) return null;
  const items = failures.map(({ message, thread, calls }) =>
    html(
      "div",
      { class: "failure" },
      html("strong", {}, message),
      thread !== "main" && ` (on thread ${thread})`,
      ...calls.slice(0, SHOWN_CALLS).map((call) => html("div", {}, code(call))),
      calls.length > SHOWN_CALLS && note("… and further callers"),
    ),
  );
  const unlisted = failureCount - failures.length;
  return html(
    "div",
    { class: "ending" },
    earlyEnd
      ? `${earlyEnd}. The report covers the run up to then.`
      : `The run went on after ${plural(failureCount, "error")}.`,
    ...items,
    unlisted > 0 && note(`Not listed: ${plural(unlisted, "error")} before the last.`),
  );
}

/**
 * @param {string} className
 * @param {string} title
 * @param {Finding} finding
 */
function findingCard(className, title, { verdict, detail, evidence = [] }) {
  return html(
    "div",
    { class: `card finding ${className}` },
    html("h2", {}, title),
    html("p", { class: "verdict" }, ...verdict),
    html("p", { class: "quiet" }, ...detail),
    ...evidence.map((part) => part && html("div", { class: "evidence" }, part)),
  );
}

/**
 * @param {HTMLElement} section
 * @param {Run} run
 * @param {Profile | null} profile
 */
function drawSummary(section, run, profile) {
  const time = findingCard("time", "Where the time went", timeFinding(run, profile));
  const memory = findingCard("memory", "Where the memory went", memoryFinding(run));
  fill(section, {}, [endingView(run), figures(run), html("div", { class: "pair" }, time, memory)]);
}
