// Which devices hold which tile of a tensor. The arithmetic is that of client/cli/tiles.cc.

const FEW_TENSORS = 24; // More are listed with the largest first.
const MOST_TENSORS = 300; // In the list to choose from.
const MOST_TILE_ROWS = 8;
const MOST_TILE_COLUMNS = 8;
const MOST_DEVICES_DRAWN = 65536;
const GAP = null; // In place of the indices that are left out.

// A digit is an axis or a sub-axis as a part of a device's position in the mesh: {name, size,
// stride}. Lists of them run from major to minor.

function countOf(digits) {
  return digits.reduce((count, digit) => count * digit.size, 1);
}

// What the digits add to a position when they spell `index`.
function offsetOf(digits, index) {
  let offset = 0;
  for (const digit of digits.toReversed()) {
    offset += (index % digit.size) * digit.stride;
    index = Math.floor(index / digit.size);
  }
  return offset;
}

// The index that the digits of a position spell.
function indexAt(digits, position) {
  return digits.reduce(
    (index, digit) => index * digit.size + (Math.floor(position / digit.stride) % digit.size),
    0,
  );
}

function namesOf(digits) {
  return digits.map((digit) => digit.name).join(",");
}

function axesOf(mesh) {
  return mesh.axes.map(({ name, size }, i) => ({
    name,
    size,
    stride: countOf(mesh.axes.slice(i + 1)),
  }));
}

// `name` is "x", or "x:(2)4" for the 4 in x seen as 2 x 4 x rest.
function digitOf(name, axes) {
  const [whole, part] = name.split(":");
  const axis = axes.find((other) => other.name === whole);
  if (!part) return axis;
  const [before, size] = part.match(/\d+/g).map(Number);
  return { name, size, stride: (axis.stride * axis.size) / (before * size) };
}

// The parts of the axes that `used` leaves.
function unusedOf(axes, used) {
  return axes.flatMap((axis) => {
    const whole = axis.size * axis.stride;
    const within = used
      .filter((digit) => digit.stride >= axis.stride && digit.stride < whole)
      .sort((a, b) => b.stride - a.stride);
    const tops = [whole, ...within.map((digit) => digit.stride)];
    const strides = [...within.map((digit) => digit.stride * digit.size), axis.stride];
    const parts = tops.map((top, i) => {
      const size = top / strides[i];
      return {
        name: size === axis.size ? axis.name : `${axis.name}:(${whole / top})${size}`,
        size,
        stride: strides[i],
      };
    });
    return parts.filter((part) => part.size > 1);
  });
}

// All indices below `count`, or if they are more than `most`, the first few, a gap and the last.
function sample(count, most) {
  const first = Array.from({ length: count <= most ? count : most - 2 }, (_, i) => i);
  return count <= most ? first : [...first, GAP, count - 1];
}

class Tiling {
  constructor(plan, tensor) {
    const { sharding } = tensor;
    const sizes = tensor.type.split("x");
    this.tensor = tensor;
    this.mesh = plan.meshes.find((mesh) => mesh.name === sharding.mesh) ?? {
      axes: [],
      device_ids: [],
    };
    this.axes = axesOf(this.mesh);
    const digitsOf = (names) => names.map((name) => digitOf(name, this.axes));
    // A dynamic size is NaN.
    this.dims = sharding.dims.map((dim, index) => ({
      index,
      size: Number(sizes[index]),
      digits: digitsOf(dim.axes),
    }));
    this.rows = this.dims.filter((dim) => dim.digits.length > 0);
    this.columns =
      this.rows.at(-1)?.index > 0 || this.dims.length === 1 ? this.rows.splice(-1) : [];
    this.digits = this.dims.flatMap((dim) => dim.digits);
    this.pending = digitsOf(sharding.unreduced);
    this.holders = unusedOf(this.axes, this.digits);
    this.copies = unusedOf(this.axes, [...this.digits, ...this.pending]);
  }

  idAt(position) {
    return this.mesh.device_ids[position] ?? position;
  }

  // The part of a dimension that the device at a position holds, and whether it has padding.
  range(dim, position) {
    const parts = countOf(dim.digits);
    const index = indexAt(dim.digits, position);
    if (Number.isNaN(dim.size))
      return { text: parts > 1 ? `${index + 1}/${parts}` : ":", padded: false };
    const tile = Math.ceil(dim.size / parts);
    const begin = Math.min(index * tile, dim.size);
    const padding = tile - Math.min(tile, dim.size - begin);
    if (padding === 0) return { text: `${begin}:${begin + tile}`, padded: false };
    return { text: padding === tile ? "padding" : `${begin}:${dim.size}+${padding}`, padded: true };
  }

  ranges(dims, position) {
    return dims.map((dim) => this.range(dim, position).text).join(", ");
  }

  // The position of the first device that holds the same tile.
  firstHolder(position) {
    return offsetOf(this.digits, indexAt(this.digits, position));
  }

  devices(position, most) {
    const first = this.firstHolder(position);
    const ids = sample(countOf(this.holders), most).map((i) =>
      i === GAP ? "…" : this.idAt(first + offsetOf(this.holders, i)),
    );
    return ids.join(", ");
  }

  // Steps of the golden angle keep neighbouring tiles apart in hue.
  colour(position) {
    return `oklch(0.84 0.075 ${(250 + indexAt(this.digits, position) * 137.5) % 360})`;
  }

  describe() {
    const { tensor, pending, copies } = this;
    const parts = [
      code(tensor.type),
      " as ",
      code(tensor.sharding.spec),
      ` is ${formatCount(countOf(this.digits), "tile")} of `,
      code(tensor.local_type),
    ];
    parts.push(
      copies.length > 0
        ? `, with ${formatCount(countOf(copies))} copies along ${namesOf(copies)}.`
        : ".",
    );
    if (pending.length > 0) {
      const combiner = enumWord(tensor.sharding.combiner, "COMBINER_");
      parts.push(
        ` Each tile is ${formatCount(countOf(pending))} partial results `,
        `along ${namesOf(pending)}, still to be combined by ${combiner}.`,
      );
    }
    if (tensor.memory_kind) parts.push(" It lies in ", code(tensor.memory_kind), " memory.");
    if (tensor.padded_type)
      parts.push(
        " It is padded to ",
        code(tensor.padded_type),
        "; hatched tiles hold padding, and +N says how much.",
      );
    return parts;
  }
}

// A grid of tiles beside a map of the mesh. Both mark the tile of one chosen device.
class TilesView {
  cells = []; // Rows of {cell, position}, without the gaps.

  constructor() {
    this.picture = new Picture(
      byId("mesh-chart"),
      (width) => this.layOut(width),
      (context) => this.drawMesh(context),
    );
    this.picture.canvas.addEventListener("click", (event) => {
      const column = Math.floor(event.offsetX / this.cellWidth);
      const position = Math.floor(event.offsetY / this.cellHeight) * this.across + column;
      if (column < this.across && position < this.count) this.choose(position);
    });
    byId("device").addEventListener("input", (event) => this.find(event.target.valueAsNumber));
    onKeys(byId("tile-grid"), {
      ArrowLeft: () => this.move(0, -1),
      ArrowRight: () => this.move(0, 1),
      ArrowUp: () => this.move(-1, 0),
      ArrowDown: () => this.move(1, 0),
    });
  }

  show(tiling) {
    this.tiling = tiling;
    this.count = deviceCount(tiling.mesh);
    // The map's rows end where an axis does, unless that leaves it tall or very wide.
    const widths = tiling.axes
      .map((axis) => axis.size * axis.stride)
      .filter((width) => 2 * width ** 2 >= this.count && width ** 2 <= 64 * this.count);
    this.across = widths.at(-1) ?? 2 ** Math.ceil(Math.log2(this.count) / 2 + 0.5);
    byId("tiling").replaceChildren(...tiling.describe());
    byId("mesh-caption").textContent =
      this.count > MOST_DEVICES_DRAWN
        ? "The mesh has too many devices to draw."
        : `The mesh of ${formatCount(this.count, "device")}, row by row, coloured by tile. ` +
          "Those that hold the chosen tile are marked.";
    this.fillGrid();
    this.choose(0);
  }

  fillGrid() {
    const { tiling } = this;
    const offsets = (dims, most) => {
      const digits = dims.flatMap((dim) => dim.digits);
      return sample(countOf(digits), most).map((index) =>
        index === GAP ? GAP : offsetOf(digits, index),
      );
    };
    const heading = (scope, dims, offset) =>
      element("th", { scope }, offset === GAP ? "…" : tiling.ranges(dims, offset));
    const split = (dim) => `dimension ${dim.index} over ${namesOf(dim.digits)}`;
    const legend = (title, dims) =>
      dims.length === 0 ? "" : `${title}: ${dims.map(split).join(", then ")}. `;
    const columns = offsets(tiling.columns, MOST_TILE_COLUMNS);
    this.cells = [];
    const rows = offsets(tiling.rows, MOST_TILE_ROWS).map((row) => {
      if (row !== GAP) this.cells.push([]);
      const cells = columns.map((column) =>
        row === GAP || column === GAP
          ? element("td", {}, "…")
          : this.addCell(row + column, columns.length),
      );
      return element("tr", {}, heading("row", tiling.rows, row), ...cells);
    });
    byId("tile-grid").replaceChildren(
      element(
        "caption",
        { class: "hint" },
        legend("Rows", tiling.rows),
        legend("Columns", tiling.columns),
        "Each tile lists its devices.",
      ),
      element(
        "tr",
        {},
        element("th", {}),
        ...columns.map((column) => heading("col", tiling.columns, column)),
      ),
      ...rows,
    );
  }

  addCell(position, columnCount) {
    const { tiling } = this;
    const padded = tiling.dims.some((dim) => tiling.range(dim, position).padded);
    const cell = element(
      "td",
      { class: padded ? "tile padded" : "tile" },
      tiling.devices(position, columnCount > 2 ? 3 : 8),
    );
    cell.style.width = `${100 / columnCount}%`;
    cell.style.backgroundColor = tiling.colour(position);
    cell.addEventListener("click", () => this.choose(position));
    this.cells.at(-1).push({ cell, position });
    return cell;
  }

  move(down, right) {
    const focused = ({ cell }) => cell === document.activeElement;
    const row = this.cells.findIndex((cells) => cells.some(focused));
    const next = this.cells[row + down]?.[this.cells[row]?.findIndex(focused) + right];
    if (!next) return;
    this.choose(next.position);
    next.cell.focus();
  }

  find(id) {
    const ids = this.tiling.mesh.device_ids;
    const position = ids.length > 0 ? ids.indexOf(id) : id;
    if (Number.isInteger(position) && position >= 0 && position < this.count) this.choose(position);
    else byId("tile-detail").textContent = Number.isNaN(id) ? "" : `The mesh has no device ${id}.`;
  }

  choose(position) {
    const { tiling } = this;
    this.chosen = tiling.firstHolder(position);
    const cells = this.cells.flat();
    const entry = cells.find((other) => other.position === this.chosen) ?? cells[0];
    for (const other of cells) {
      other.cell.setAttribute("aria-selected", other.position === this.chosen);
      other.cell.tabIndex = other === entry ? 0 : -1;
    }
    const place = busyAxes(tiling)
      .map((axis) => `${axis.name}=${indexAt([axis], position)}`)
      .join(", ");
    const holders = countOf(tiling.holders);
    byId("device").value = tiling.idAt(position);
    byId("tile-detail").replaceChildren(
      `Device ${tiling.idAt(position)}${place && ` (${place})`} holds `,
      tiling.pending.length > 0 ? "a partial result for " : "",
      code(`[${tiling.ranges(tiling.dims, position)}]`),
      holders > 1
        ? `. That tile is on ${formatCount(holders, "device")}: ${tiling.devices(position, 12)}.`
        : ", which no other does.",
    );
    this.picture.refresh();
  }

  // Returns the height of the map.
  layOut(width) {
    if (this.count > MOST_DEVICES_DRAWN) return 0;
    const down = Math.ceil(this.count / this.across);
    this.cellWidth = Math.min(width / this.across, 56);
    this.cellHeight = Math.min(Math.max(this.cellWidth, 8), 200 / down, 36);
    return Math.ceil(down * this.cellHeight);
  }

  drawMesh(context) {
    if (this.count > MOST_DEVICES_DRAWN) return;
    const { tiling, picture, cellWidth, cellHeight } = this;
    const gap = Math.floor(Math.min(cellWidth, cellHeight, 20) / 8);
    const [width, height] = [cellWidth - gap, cellHeight - gap];
    const labelled = cellWidth >= 26 && cellHeight >= 16;
    for (let position = 0; position < this.count; position++) {
      const x = (position % this.across) * cellWidth;
      const y = Math.floor(position / this.across) * cellHeight;
      const chosen = tiling.firstHolder(position) === this.chosen;
      if (chosen) picture.box(context, "text", x, y, width, height);
      // A cell that is too small for a frame is all frame.
      if (chosen && !labelled) continue;
      const frame = chosen ? 3 : 0;
      context.fillStyle = tiling.colour(position);
      context.globalAlpha = labelled ? 1 : 0.55;
      context.fillRect(x + frame, y + frame, width - 2 * frame, height - 2 * frame);
      context.globalAlpha = 1;
      if (labelled)
        picture.text(
          context,
          tiling.idAt(position),
          x + width / 2,
          y + height / 2,
          "center",
          "on-event",
        );
    }
  }
}

function showTiles({ plan }) {
  const entriesOf = (noun, tensors) =>
    tensors.map((tensor, i) => ({
      tensor,
      label: [`${noun} ${i}`, tensor.name, tensor.type, tensor.sharding.spec]
        .filter(Boolean)
        .join(" · "),
    }));
  const entries = [...entriesOf("argument", plan.arguments), ...entriesOf("result", plan.results)];
  if (entries.length === 0) {
    byId("tiling").textContent = "The program has no arguments or results.";
    byId("tiles-view").hidden = true;
    return;
  }
  if (entries.length > FEW_TENSORS)
    entries.sort((a, b) => elementCount(b.tensor.type) - elementCount(a.tensor.type));
  const view = new TilesView();
  const list = byId("tensor");
  let listed = [];
  const showChosen = () => {
    const tensor = listed[list.selectedIndex]?.tensor;
    byId("tiles-view").hidden = !tensor || Boolean(tensor.sharding_unknown);
    if (!tensor) byId("tiling").textContent = "No tensor matches.";
    else if (tensor.sharding_unknown)
      byId("tiling").textContent = "The compiled module does not say how this tensor lies.";
    else view.show(new Tiling(plan, tensor));
  };
  const filter = () => {
    const matches = matcher(byId("tensor-search").value);
    const found = entries.filter((entry) => matches(entry.label.toLowerCase()));
    listed = found.slice(0, MOST_TENSORS);
    list.replaceChildren(...listed.map((entry) => element("option", {}, entry.label)));
    if (found.length > listed.length) {
      list.append(
        element(
          "option",
          { disabled: "" },
          `… and ${formatCount(found.length - listed.length)} more; filter to find them`,
        ),
      );
    }
    // One that is split shows more than one that is not.
    list.selectedIndex = Math.max(
      0,
      listed.findIndex(({ tensor }) => tensor.sharding.dims.some((dim) => dim.axes.length > 0)),
    );
    showChosen();
  };
  byId("tensor-search").addEventListener("input", filter);
  list.addEventListener("change", showChosen);
  filter();
}
