// Makes elements and canvases. Text from a plan only ever becomes a text node, never markup.

function byId(id) {
  return document.getElementById(id);
}

// Children that are null, false or empty are left out.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

function button(text, attributes, act) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", act);
  return made;
}

function code(text) {
  return element("code", {}, text);
}

// Sentences of the compiler, with their `names` and specs as code.
function prose(text) {
  const parts = text.split(/(`[^`]*`|\bP\((?:[^()]|\([^()]*\))*\))/);
  return parts.map((part, i) => (i % 2 === 0 ? part : code(part.replace(/^`|`$/g, ""))));
}

// A place's line, and under it its scope, which may break after each name.
function placeCell(location) {
  const line = lineOf(location);
  const scope = where(location).slice(line.length).trim();
  const names = scope.split(/(?<=\/)/).flatMap((name) => [name, element("wbr", {})]);
  return [line, scope && element("div", { class: "hint scope" }, " ", ...names)];
}

// Null unless the report was made with --stacks.
function callStack(location) {
  const frames = location?.origin?.stack ?? [];
  const line = (frame) => element("div", {}, code(frame.function), ` ${frame.file}:${frame.line}`);
  return frames.length === 0
    ? null
    : element("details", { class: "hint" }, element("summary", {}, "Call stack"), ...frames.map(line));
}

// `colour` names a variable of style.css.
function swatch(colour) {
  const made = element("span", { class: "swatch" });
  made.style.background = `var(--${colour})`;
  return made;
}

function meter(share, colour = "accent") {
  const filled = element("span", {});
  filled.style.width = `${100 * share}%`;
  filled.style.background = `var(--${colour})`;
  return element("span", { class: "meter" }, filled);
}

// Whether `text`, in lower case, has every word of the query.
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

// Calls the action for a key that has one, in place of what the browser would do.
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    actions[event.key]();
  });
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

// A canvas as wide as its place. It is drawn again when that or the theme changes.
class Picture {
  #colours = new Map();

  // `heightFor` takes the width, and `draw` the 2D context.
  constructor(canvas, heightFor, draw) {
    Object.assign(this, { canvas, heightFor, draw });
    addEventListener("resize", () => this.refresh());
    addEventListener("themechange", () => {
      this.#colours.clear();
      this.refresh();
    });
  }

  refresh() {
    const { canvas } = this;
    this.width = canvas.clientWidth;
    this.height = this.heightFor(this.width);
    canvas.style.height = `${this.height}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    this.draw(context);
  }

  // A variable of style.css, as the present theme has it.
  colour(name) {
    if (!this.#colours.has(name)) {
      this.canvas.style.color = `var(--${name})`;
      this.#colours.set(name, getComputedStyle(this.canvas).color);
    }
    return this.#colours.get(name);
  }

  text(context, text, x, y, align, colour = "muted") {
    context.textAlign = align;
    context.fillStyle = this.colour(colour);
    context.fillText(text, x, y);
  }

  box(context, colour, x, y, width, height) {
    context.fillStyle = this.colour(colour);
    context.fillRect(x, y, width, height);
  }
}
