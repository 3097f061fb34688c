// What ran as machine code, and the places that kept code from doing so.

/**
 * Only a method of the script's has code of its own to compile.
 * @param {Method} method
 */
function compiledShare(method) {
  const isKnown = method.kind === "script" && method.self > 0;
  return isKnown && formatShare(method.compiled ?? 0, method.self, 0);
}

/**
 * @param {Compiler} jit
 * @param {Profile | null} profile
 */
function describeCompiling(jit, profile) {
  const own = profile?.methods.filter((method) => method.kind === "script") ?? [];
  const time = own.reduce((sum, method) => sum + method.self, 0);
  const compiled = own.reduce((sum, method) => sum + (method.compiled ?? 0), 0);
  return [
    `${plural(jit.functions, "function")} became ${formatSize(jit.bytes)} of machine code, in ${formatTime(jit.time)}.`,
    time > 0 &&
      `That ran for ${formatShare(compiled, time, 0)} of the time in the script's methods.`,
    jit.drops > 0 && `It was dropped ${plural(jit.drops, "time")}; --jit-log says why.`,
    jit.isCut && "Not every place is listed.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {HTMLElement} section
 * @param {Compiler | undefined} jit
 * @param {Profile | null} profile
 * @param {(method: Method) => void} showSource
 */
function drawCompiler(section, jit, profile, showSource) {
  if (!jit || (jit.functions === 0 && jit.places.length === 0)) {
    const why = jit ? jit.off : "this nestbox was built without it";
    const text = why
      ? `The compiler was off, because ${why}.`
      : "No code was hot enough to compile.";
    section.append(heading("Compiler", ""), emptyState(text));
    return;
  }

  /** @param {SlowPlace} place */
  function where({ method: name, file, line }) {
    const method = profile?.methods.find((method) => method.name === name);
    if (!file || method?.source === undefined) return file && code(`${file}:${line}`);
    return button("link", code(`${file}:${line}`), () => {
      showSource({ ...method, line });
      byId("code").scrollIntoView();
    });
  }
  /** @param {SlowPlace} place */
  const times = (place) => (place.outcome === "gave up" ? Infinity : place.count);
  /** @type {Column<SlowPlace>[]} */
  const columns = [
    {
      title: "Method",
      cell: (place) => shortenedName(place.method),
      value: (place) => place.method,
    },
    { title: "Line", cell: where },
    { title: "What happened", cell: (place) => `${place.outcome}, because ${place.reason}` },
    {
      title: "Times",
      cell: (place) => (times(place) === Infinity ? "always" : formatCount(place.count)),
      value: (place) => Math.min(times(place), Number.MAX_VALUE),
    },
  ];
  section.append(
    heading("Compiler", describeCompiling(jit, profile)),
    jit.places.length > 0
      ? sortableTable("Places that slow compiled code", columns, jit.places, 3).element
      : emptyState("Compiled code was never left, and met no surprises."),
  );
}
