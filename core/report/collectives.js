// The table of collectives, and the list of their causes.

const PAGE_ROWS = 20;
const FIRST_CAUSES = 6;
const MORE_CAUSES = 50;

// A column has a title, the `key` to sort a row by, the `cell` that shows it, and a `style`.
function columnsOf(rows) {
  const figure = (title, key, format, missing = UNKNOWN) => ({
    title,
    key,
    cell: (row) => [key(row) === null ? missing : format(key(row))],
    style: "number",
  });
  const time = (title, field) => figure(title, (row) => row.collective[field], formatSeconds, "");
  const bytes = (title, key) => {
    const column = figure(title, key, formatBytes);
    const marked = (row) => row.estimated && key(row) !== null;
    return { ...column, cell: (row) => [...(marked(row) ? ["~"] : []), ...column.cell(row)] };
  };
  const repeats = rows.some((row) => row.runs !== 1);
  const timed = rows.some((row) => row.collective.start_seconds !== null);
  return [
    figure("#", (row) => row.index, String),
    {
      title: "Collective",
      key: (row) => row.name,
      cell: (row) => [swatch(row.kind), row.name],
      style: "word",
    },
    { title: "Axes", key: (row) => row.axes, cell: (row) => [row.axes], style: "" },
    { title: "Per device", key: (row) => row.tiles, cell: (row) => [code(row.tiles)], style: "" },
    bytes("Received", (row) => row.received),
    repeats && figure("Runs", (row) => row.runs, formatCount),
    repeats && bytes("In all", (row) => row.total),
    timed && time("Start", "start_seconds"),
    timed && time("Takes", "duration_seconds"),
    timed && time("Exposed", "exposed_seconds"),
    {
      title: "Where",
      key: (row) => row.where,
      cell: (row) => placeCell(row.collective.location),
      style: "word",
    },
  ].filter(Boolean);
}

const WORDS = new Intl.Collator("en", { numeric: true });

// An unknown figure may be the largest, so it sorts as that.
function compareKeys(a, b) {
  if (a === b) return 0;
  return typeof a === "string" ? WORDS.compare(a, b) : (a ?? Infinity) - (b ?? Infinity);
}

function searchText({ name, axes, tiles, specs, where, why, collective }) {
  const { op, value, location } = collective;
  return [
    name,
    axes,
    tiles,
    specs,
    where,
    why,
    op,
    value,
    location?.origin?.file,
    location?.origin?.scope,
  ]
    .join(" ")
    .toLowerCase();
}

// Only one page of rows is in the document.
class CollectiveTable {
  sortedBy = 0;
  descending = false;
  cause = null; // If set, only its collectives are shown.
  page = 0;

  constructor(rows) {
    this.rows = rows;
    this.columns = columnsOf(rows);
    this.headings = this.columns.map((column, i) =>
      element(
        "th",
        { scope: "col", class: column.style },
        button(column.title, {}, () => this.sortBy(i)),
      ),
    );
    this.table = byId("collective-table");
    this.table.append(element("thead", {}, element("tr", {}, ...this.headings)));
    byId("search").addEventListener("input", () => this.update());
    byId("previous").addEventListener("click", () => this.turnTo(this.page - 1));
    byId("next").addEventListener("click", () => this.turnTo(this.page + 1));
    byId("all-causes").addEventListener("click", () => this.showCause(null));
    // Where they do not fit on a page, the dearest come first.
    if (rows.length > PAGE_ROWS) {
      this.sortedBy = this.columns.findLastIndex(({ title }) => ["Received", "In all"].includes(title));
      this.descending = true;
    }
    this.update();
  }

  // Figures start with the largest.
  sortBy(column) {
    this.descending =
      column === this.sortedBy
        ? !this.descending
        : column > 0 && this.columns[column].style === "number";
    this.sortedBy = column;
    this.update();
  }

  showCause(cause) {
    this.cause = cause;
    byId("all-causes").hidden = cause === null;
    byId("all-causes").textContent = "Of one cause only; show all";
    byId("search").value = "";
    this.update();
    byId("collectives").scrollIntoView();
    byId("search").focus();
  }

  update() {
    const query = byId("search").value;
    const matches = matcher(query);
    const isFound = (row) => {
      row.searched ??= searchText(row);
      return matches(row.searched);
    };
    const { key } = this.columns[this.sortedBy];
    const sign = this.descending ? -1 : 1;
    this.found = this.rows
      .filter((row) => this.cause === null || row.collective.cause === this.cause)
      .filter((row) => query === "" || isFound(row))
      .sort((a, b) => sign * compareKeys(key(a), key(b)));
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[this.sortedBy].setAttribute(
      "aria-sort",
      this.descending ? "descending" : "ascending",
    );
    this.turnTo(0);
  }

  turnTo(page) {
    const { found } = this;
    const last = Math.ceil(found.length / PAGE_ROWS) - 1;
    this.page = clamp(page, 0, last);
    const first = this.page * PAGE_ROWS;
    const shown = found.slice(first, first + PAGE_ROWS);
    for (const body of [...this.table.tBodies]) body.remove();
    this.table.append(...shown.map((row) => this.bodyOf(row)));
    // A button that is disabled outright would lose the focus.
    byId("previous").setAttribute("aria-disabled", this.page === 0);
    byId("next").setAttribute("aria-disabled", this.page >= last);
    byId("matches").textContent =
      found.length === 0
        ? "No collectives."
        : `${formatCount(first + 1)} to ${formatCount(first + shown.length)} of ` +
          `${formatCount(found.length, "collective")}${this.traffic()}`;
  }

  // Its figures, and under them its explanation.
  bodyOf(row) {
    const cells = this.columns.map((column) =>
      element("td", { class: column.style }, ...column.cell(row)),
    );
    const leader = row.collective.combined_with ?? row.index;
    const why = prose(
      row.why +
        (row.specs && ` Here: ${row.specs}.`) +
        (leader === row.index ? "" : ` It runs as one with collective ${leader}.`),
    );
    return element(
      "tbody",
      {},
      element("tr", { class: "facts" }, ...cells),
      element(
        "tr",
        { class: "why" },
        element("td", {}),
        element("td", { colspan: cells.length - 1 }, ...why, callStack(row.collective.location)),
      ),
    );
  }

  traffic() {
    const counted = this.found.filter((row) => !row.collective.uncounted);
    if (counted.some((row) => row.total === null)) return "";
    return `, which receive ${formatBytes(counted.reduce((sum, row) => sum + row.total, 0))}`;
  }
}

function causeItem(cause, index, table) {
  const kind = kindOf(cause.collective_kind);
  const share = cause.share === null ? "" : ` ${formatShare(cause.share)}`;
  const over = cause.axes.length > 0 ? ` over ${cause.axes.join(",")}` : "";
  const facts = `${kind}${over} · ${where(cause.location)} · `;
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("strong", {}, cause.exact ? formatBytes(cause.bytes) : UNKNOWN),
      element("span", { class: "hint" }, share),
      meter(cause.share ?? 0, kind),
    ),
    element(
      "div",
      {},
      element("p", {}, ...prose(cause.text)),
      element(
        "p",
        { class: "hint" },
        facts,
        button(
          `show ${formatCount(cause.collectives.length, "collective")}`,
          { class: "link" },
          () => table.showCause(index),
        ),
      ),
      callStack(cause.location),
    ),
  );
}

function showCauses({ causes }, table) {
  const list = byId("cause-list");
  const more = byId("more-causes");
  const add = (count) => {
    const first = list.children.length;
    list.append(
      ...causes.slice(first, first + count).map((cause, i) => causeItem(cause, first + i, table)),
    );
    more.hidden = list.children.length === causes.length;
    more.textContent = `Show more (${formatCount(causes.length - list.children.length)} left)`;
    return list.children[first];
  };
  more.addEventListener("click", () => add(MORE_CAUSES).querySelector("button").focus());
  add(FIRST_CAUSES);
  if (causes.length === 0) list.append(element("li", {}, "The devices exchange nothing."));
}
