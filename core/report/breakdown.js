// Where the time, flops and memory go: a tree of scopes, each with a bar of its passes.

const PASSES = ["forward", "backward", "recomputed", "other"];
// A scope starts open if it has this much of what the bars show.
const OPEN_SHARE = 0.15;
const MEASURES = [
  { field: "seconds", title: "Time", format: formatSeconds },
  { field: "exposed_seconds", title: "Exposed", format: formatSeconds },
  { field: "flops", title: "Flops", format: formatFlops },
  { field: "received_bytes", title: "Received", format: formatBytes },
  { field: "live_bytes", title: "Live at the peak", format: formatBytes },
];

class ScopeTable {
  constructor(scopes) {
    this.scopes = scopes;
    this.children = scopes.map(() => []);
    for (const [index, { parent }] of scopes.entries()) this.children[parent]?.push(index);
    this.measures = MEASURES.filter(({ field }) => scopes[0].total[field] > 0);
    this.choose(this.measures[0] ?? MEASURES.at(-1));
  }

  // Makes it what the bars show and the rows are sorted by.
  choose(measure) {
    this.measure = measure;
    const large = (index) => index === 0 || this.share(this.scopes[index].total) >= OPEN_SHARE;
    this.open = new Set([...this.scopes.keys()].filter(large));
    this.draw();
  }

  share(cost) {
    const { field } = this.measure;
    return cost[field] / (this.scopes[0].total[field] || 1);
  }

  draw() {
    const focused = document.activeElement?.id;
    const heading = (measure) =>
      element(
        "th",
        {
          scope: "col",
          class: "number",
          ...(measure === this.measure && { "aria-sort": "descending" }),
        },
        button(measure.title, { id: `by-${measure.field}` }, () => this.choose(measure)),
      );
    const headings = element(
      "tr",
      {},
      element("th", { scope: "col" }, "Scope"),
      element("th", { scope: "col", class: "number" }, "Share"),
      element("th", { scope: "col" }, "By pass"),
      ...this.measures.map(heading),
    );
    byId("scope-table").replaceChildren(
      element("thead", {}, headings),
      element("tbody", {}, ...this.rows(0, 0)),
    );
    if (focused) byId(focused)?.focus();
    const [program] = this.scopes;
    const key = (pass) =>
      element("li", {}, swatch(pass), `${pass} ${formatShare(this.share(program[pass]))}`);
    byId("passes").replaceChildren(
      ...PASSES.filter((pass) => this.share(program[pass]) > 0).map(key),
    );
  }

  // Its row, and if it is open those of its children.
  rows(index, depth) {
    const size = (child) => this.share(this.scopes[child].total);
    const shown = this.open.has(index) ? this.children[index] : [];
    return [
      this.row(index, depth),
      ...shown.toSorted((a, b) => size(b) - size(a)).flatMap((c) => this.rows(c, depth + 1)),
    ];
  }

  row(index, depth) {
    const scope = this.scopes[index];
    const figure = ({ field, format }) =>
      element("td", { class: "number" }, scope.total[field] > 0 && format(scope.total[field]));
    const name = element("th", { scope: "row" }, this.label(index));
    name.style.paddingLeft = `${8 + 16 * depth}px`;
    const share = this.share(scope.total);
    return element(
      "tr",
      {},
      name,
      element("td", { class: "number" }, share > 0 && formatShare(share)),
      element("td", { class: "passes" }, this.bar(scope)),
      ...this.measures.map(figure),
    );
  }

  label(index) {
    const { name, count } = this.scopes[index];
    const text = (name || "Whole program") + (count > 1 ? ` (${formatCount(count)})` : "");
    if (this.children[index].length === 0) return element("span", {}, text);
    return button(text, { id: `scope-${index}`, "aria-expanded": this.open.has(index) }, () => {
      if (!this.open.delete(index)) this.open.add(index);
      this.draw();
    });
  }

  bar(scope) {
    const { field, format } = this.measure;
    const passes = PASSES.filter((pass) => scope[pass][field] > 0);
    const part = (pass) => {
      const made = element("span", {});
      made.style.width = `${100 * this.share(scope[pass])}%`;
      made.style.background = `var(--${pass})`;
      return made;
    };
    const words = passes.map((pass) => `${pass} ${format(scope[pass][field])}`).join(", ");
    return element("div", { role: "img", title: words || "nothing" }, ...passes.map(part));
  }
}

// An older server gives no breakdown.
function showBreakdown({ breakdown }) {
  byId("breakdown").hidden = byId("breakdown-link").hidden = breakdown === null;
  if (breakdown === null) return;
  if (breakdown.hint) {
    byId("breakdown-notice").hidden = false;
    byId("breakdown-notice").append(`${breakdown.hint[0].toUpperCase()}${breakdown.hint.slice(1)}.`);
  }
  new ScopeTable(breakdown.scopes);
}
