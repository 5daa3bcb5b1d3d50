// What the page opens with: the verdict, the warnings, and what to change.

// Longer lists are folded after so many items.
const FIRST_ITEMS = 3;

// What the chip has for a program.
function capacityOf(timing) {
  return Math.max(timing.chip_memory_bytes - timing.reserved_memory_bytes, 0);
}

function headline({ memory, timing }, assumed) {
  const peak = formatBytes(memory.peak_bytes);
  if (assumed) return `A device needs ${peak}. Name the hardware to learn if that fits.`;
  const room = formatBytes(capacityOf(timing));
  if (timing.fits === false)
    return `Does not fit on ${timing.hardware}: a device needs ${peak}, and has ${room}.`;
  if (timing.fits === null) return `Unknown sizes decide if this fits on ${timing.hardware}.`;
  const step = formatSeconds(timing.step_seconds);
  return (
    `Fits on ${timing.hardware}, in ${peak} of ${room}. ` +
    (timing.seconds_unknown
      ? `The time of a step is unknown; what is known of it takes an estimated ${step}.`
      : `A step takes an estimated ${step}.`)
  );
}

// The innermost scope of the model that has over half of the time, or else the dearest outer one.
function dearestScope({ scopes }) {
  const named = scopes.filter((scope) => scope.kind === "SCOPE_KIND_SCOPE");
  return named.findLast((scope) => scope.total.seconds > scopes[0].total.seconds / 2) ?? named[0];
}

function timeInWords(breakdown) {
  const { total, recomputed } = breakdown?.scopes[0] ?? {};
  if (!total?.seconds) return [];
  const share = (seconds) => formatShare(seconds / total.seconds);
  const scope = dearestScope(breakdown);
  return [
    `Waiting for data takes ${share(total.exposed_seconds)} of a step`,
    recomputed.seconds > 0 && `, and recomputation ${share(recomputed.seconds)}`,
    ". ",
    ...(scope?.total.seconds ? [code(scope.path), ` takes ${share(scope.total.seconds)}.`] : []),
  ];
}

function whosePlan({ summary, unsearched }) {
  if (summary.planner === "PLANNER_XLA")
    return "This is XLA's plan, as read from its compiled module.";
  const whose =
    "This is shardc's plan, which `shardc.jit` runs. For that of `jax.jit`, use `shardc audit`.";
  if (unsearched === null) return whose;
  const { bytes_per_device: received, peak_memory_bytes: peak, timing } = unsearched;
  return (
    `${whose} shardc's search changed the layouts that \`jax.jit\` starts from. As propagated, ` +
    `a device receives ${formatBytes(received)} and holds ${formatBytes(peak)}` +
    (timing?.fits === false ? ", which does not fit" : "") +
    (timing ? `, and a step takes ${formatSeconds(timing.step_seconds)}.` : ".") +
    " To get this plan, run with `shardc.jit`, or try the constraints that `shardc explain` suggests."
  );
}

function showVerdict({ plan, assumed }) {
  const failed = (violation) =>
    element("p", {}, element("code", { class: "alert" }, violation.code), ` ${violation.cause}`);
  const tooLarge = !assumed && plan.summary.timing.fits === false;
  byId("verdict").classList.toggle("failed", tooLarge || plan.violations.length > 0);
  byId("verdict").append(
    element("h2", {}, headline(plan.summary, assumed)),
    ...plan.violations.map(failed),
    element("p", {}, ...timeInWords(plan.breakdown)),
    element("p", { class: "hint" }, ...prose(whosePlan(plan))),
  );
}

// Fills a list. Items past the first few stand behind a button.
function showItems(list, items, none) {
  list.append(...(items.length > 0 ? items.slice(0, FIRST_ITEMS) : [element("li", {}, none)]));
  const rest = items.slice(FIRST_ITEMS);
  if (rest.length === 0) return;
  const more = button(`Show ${formatCount(rest.length)} more`, {}, () => {
    list.append(...rest);
    rest[0].tabIndex = -1;
    rest[0].focus();
    more.remove();
  });
  list.previousElementSibling.append(more);
}

function showWarnings({ diagnostics }) {
  const item = (warning) => {
    const others = warning.count > 1 ? ` (and ${formatCount(warning.count - 1)} more like it)` : "";
    const place = where(warning.location);
    return element(
      "li",
      {},
      element(
        "p",
        {},
        element("code", { class: "alert" }, warning.code),
        " ",
        ...prose(warning.cause),
        others,
      ),
      element(
        "p",
        { class: "hint" },
        place && `At ${place}. `,
        ...(warning.fix ? ["Fix: ", ...prose(warning.fix)] : []),
      ),
      callStack(warning.location),
    );
  };
  showItems(byId("warning-list"), diagnostics.map(item), "None.");
  if (diagnostics.length > 0) byId("warnings-link").append(` (${formatCount(diagnostics.length)})`);
}

// `changes` are [title, format, before, after]. Those that change nothing are left out.
function effectsOf(changes, compiled = true) {
  const arrow = compiled ? "→" : "→ about";
  return changes
    .filter(([, format, before, after]) => before > 0 && format(before) !== format(after))
    .map(([title, format, before, after]) => `${title} ${format(before)} ${arrow} ${format(after)}`);
}

function adviceItem(text, effects, ...details) {
  return element(
    "li",
    {},
    element("p", {}, ...prose(text)),
    element("p", { class: "hint" }, effects.filter(Boolean).join(" · ")),
    ...details,
  );
}

function folded(title, ...children) {
  return element("details", { class: "hint" }, element("summary", {}, title), ...children);
}

function activationLine({ bytes, count, local_type: type, op, location }) {
  return element(
    "div",
    {},
    `${formatBytes(bytes)}: ${count > 1 ? `${formatCount(count)} of ` : ""}`,
    code(type),
    ` from the ${withoutDialect(op)} at ${where(location)}`,
  );
}

function outcomeOf(remedy, timing) {
  if (remedy.fits) return "fits";
  return remedy.peak_bytes > capacityOf(timing) ? "does not fit yet" : "unknown sizes decide";
}

function remedyItem(remedy, summary) {
  const { activations, changes, compiled } = remedy;
  const flags = changes.flatMap((change) => change.flags || []).join(" ");
  const effects = effectsOf(
    [
      ["peak memory", formatBytes, summary.peak_memory_bytes, remedy.peak_bytes],
      ["step", formatSeconds, summary.timing.step_seconds, remedy.step_seconds],
    ],
    compiled,
  );
  return adviceItem(
    remedy.text,
    [...effects, outcomeOf(remedy, summary.timing)],
    activations.length > 0 && folded("Which activations", ...activations.map(activationLine)),
    flags && folded("As flags", code(flags)),
  );
}

function suggestionItem({ text, flags, summary: after, unsearched }, before) {
  const effects = effectsOf([
    ["received", formatBytes, before.bytes_per_device, after.bytes_per_device],
    ["peak memory", formatBytes, before.peak_memory_bytes, after.peak_memory_bytes],
    ["step", formatSeconds, after.timing && before.timing.step_seconds, after.timing?.step_seconds],
  ]);
  return adviceItem(
    text,
    [...effects, unsearched && "both without the planner's search"],
    flags && folded("As flags", code(flags)),
  );
}

// `explanation` is null if no suggestions were sought.
function showSuggestions({ plan: { summary }, explanation }) {
  const list = byId("suggestion-list");
  if (explanation === null) {
    showItems(list, [], "None were sought.");
    return;
  }
  const { shortfall, suggestions, unsearched, trial_count: trials } = explanation;
  if (shortfall) byId("verdict").children[0].after(element("p", {}, ...prose(shortfall.text)));
  const items = [
    ...(shortfall?.remedies ?? []).map((remedy) => remedyItem(remedy, summary)),
    ...suggestions.map((each) => suggestionItem(each, each.unsearched ? unsearched : summary)),
  ];
  showItems(list, items, `None. ${formatCount(trials ?? 0, "change")} compiled; none saves much.`);
}
