// The heading, the summary, and the start of it all.

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    byId("theme").setAttribute("aria-pressed", dark);
    dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", () => use(system.matches));
  byId("theme").addEventListener("click", () =>
    use(document.documentElement.dataset.theme !== "dark"),
  );
  use(system.matches);
}

function showHeading({ file, plan }) {
  const describe = (mesh) => {
    const shown = busyAxes(mesh);
    const idle = mesh.axes.length - shown.length;
    const axes =
      (shown.map((axis) => `${axis.name}=${axis.size}`).join(", ") || "no axes") +
      (idle > 0 ? ` (${idle} ${idle === 1 ? "axis" : "axes"} of size 1 left out)` : "");
    return plan.meshes.length > 1 ? `${mesh.name}: ${axes}` : axes;
  };
  document.title = `${file} · shardc report`;
  byId("file").textContent = file;
  byId("meshes").textContent =
    `${plan.meshes.map(describe).join("; ") || "No mesh"} · ` +
    `${formatCount(plan.summary.device_count, "device")} · every figure is per device`;
  byId("footer").textContent =
    `Made by shardc ${plan.compiler_version}. Times and memory are estimates. ` +
    `Plan digest ${plan.plan_digest}`;
}

function figure(title, value, note, style = "hint") {
  return element(
    "div",
    {},
    element("dt", {}, title),
    element("dd", { class: "figure" }, value),
    element("dd", { class: style }, note),
  );
}

function timeFigure(timing, assumed) {
  const share =
    timing.step_seconds > 0
      ? ` (${formatShare(timing.exposed_seconds / timing.step_seconds)})`
      : "";
  const likely =
    timing.low_seconds === null
      ? ""
      : `likely ${formatSeconds(timing.low_seconds)} to ${formatSeconds(timing.high_seconds)}; `;
  return figure(
    `Step, estimated ${assumed ? "as if " : ""}on ${timing.hardware}`,
    formatSeconds(timing.step_seconds),
    `${likely}${formatSeconds(timing.exposed_seconds)}${share} is exposed communication`,
  );
}

function memoryFigure({ memory, timing }, assumed) {
  const title = "Peak memory, estimated";
  const peak = formatBytes(memory.peak_bytes);
  if (assumed)
    return figure(title, peak, `${formatBytes(memory.argument_bytes)} of it is arguments`);
  const reserved = timing.reserved_memory_bytes;
  const chip =
    formatBytes(timing.chip_memory_bytes) +
    (reserved > 0 ? `, less ${formatBytes(reserved)} for the runtime` : "");
  return timing.fits === false
    ? figure(title, peak, `does not fit the chip's ${chip}`, "hint alert")
    : figure(title, peak, `of the chip's ${chip}`);
}

function hostFigure(host) {
  return figure(
    "Host memory, estimated",
    formatBytes(host.peak_bytes),
    `${formatBytes(host.to_host_bytes)} is copied there, and ${formatBytes(host.from_host_bytes)} back`,
  );
}

function axesFigure({ axes, bytes_per_device: all }, meshes) {
  const busy = new Set(meshes.flatMap(busyAxes).map((axis) => axis.name));
  const shown = axes.filter((axis) => axis.received_bytes > 0 || busy.has(axis.axis));
  const line = (axis) =>
    element(
      "dd",
      { class: "axis" },
      element("span", {}, axis.axis || "other groups"),
      meter(axis.received_bytes / (all || 1)),
      element("span", {}, axis.bytes_unknown ? UNKNOWN : formatBytes(axis.received_bytes)),
    );
  return element("div", {}, element("dt", {}, "Received along each axis"), ...shown.map(line));
}

function computeFigure(summary, breakdown) {
  const use = breakdown?.utilization;
  return figure(
    "Compute",
    formatFlops(summary.flops_per_device),
    use
      ? `MFU ${formatShare(use.mfu)} of ${formatFlops(use.peak_flops_per_second)}/s in ${use.element_type}`
      : "in products and kernels",
  );
}

function showSummary({ plan: { summary, meshes, breakdown }, assumed }) {
  const figures = [
    summary.timing && timeFigure(summary.timing, assumed),
    figure(
      "Received",
      formatBytes(summary.bytes_per_device),
      `in ${formatCount(summary.collective_count, "collective")}`,
    ),
    computeFigure(summary, breakdown),
    memoryFigure(summary, assumed),
    summary.host && hostFigure(summary.host),
    summary.axes.length > 0 && axesFigure(summary, meshes),
  ];
  byId("figures").append(...figures.filter(Boolean));
  if (summary.exact) return;
  byId("summary").append(
    element(
      "p",
      { class: "notice" },
      Math.max(summary.flops_per_device, summary.bytes_per_device) >= 2 ** 63
        ? "These figures are too low: the flops or bytes do not fit 64 bits."
        : "These figures are not exact: unknown sizes and trip counts count as 1; " +
            "other unknowns are estimated or left out.",
    ),
  );
}

// `report` has the plan, its `explanation`, the name of its file, and whether its hardware is only
// `assumed`.
function main(report) {
  const { plan } = report;
  const rows = describeCollectives(plan);
  const view = new View(plan.summary.timing?.step_seconds);
  setUpTheme();
  showHeading(report);
  showVerdict(report);
  showSummary(report);
  showWarnings(plan);
  showSuggestions(report);
  showBreakdown(plan);
  showCauses(plan, new CollectiveTable(rows));
  // The pictures come last: by now the page has its scroll bar, and so its width.
  showTiles(report);
  showTimeline(report, rows, view);
  showMemory(report, view);
}

main(unpack(JSON.parse(byId("data").textContent)));
