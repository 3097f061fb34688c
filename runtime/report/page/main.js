// Reads the data, and has each panel draw itself. The other scripts only define things.

/** The page follows the system's theme until the button is pressed. */
function offerThemes() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
}

/** @param {KeyboardEvent} event */
function handlePageKey(event) {
  const search = document.getElementById("search");
  if (event.key === "Escape") hideTooltip();
  if (
    event.key !== "/" ||
    !search ||
    (event.target instanceof HTMLInputElement && event.target.type === "search")
  )
    return;
  event.preventDefault();
  search.focus();
}

/** @param {Run} run */
function drawPage(run) {
  if (run.title) document.title = `${run.title} · nestbox report`;
  byId("title").textContent = run.title;
  const started = new Date(run.startedMs).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "medium",
  });
  byId("footer").append(
    `Run by nestbox ${run.version} on ${started}`,
    run.command && ": ",
    code(run.command),
  );

  const profile = run.profile && run.profile.total > 0 ? run.profile : null;
  drawSummary(byId("summary"), run, profile);
  const showSource = drawCode(byId("code"), run.coverage ?? [], profile);
  drawFlameGraph(byId("time"), profile, showSource);
  drawCompiler(byId("compiler"), run.jit, profile, showSource);
  drawCollector(byId("collector"), run);
  drawAllocations(byId("allocations"), run.allocations);
  drawHeap(byId("heap"), run);
  drawTimeline(byId("timeline"), run);
  drawShutdown(byId("shutdown"), run);
}

offerThemes();
document.addEventListener("keydown", handlePageKey);
drawPage(JSON.parse(byId("data").textContent));
