// The timeline and the memory chart. Each is one canvas, however many events there are.

const GUTTER = 104; // For the labels to the left of a chart.
const RULER = 22;
const LANE = 34;
const THINNEST = 6; // Thinner events are drawn by their share of each column.
const MOST_EVENTS = 200000; // Loops are not unrolled past this.
const PHASE_COLOURS = { PHASE_BACKWARD: "backward", PHASE_RECOMPUTED: "recomputed" };

// The stretch of the x axis that is shown. Charts that share one zoom together.
class View {
  listeners = [];

  constructor(length) {
    this.length = length || 1;
    this.begin = 0;
    this.span = this.length;
  }

  show(begin, span) {
    this.span = clamp(span, this.length * 1e-9, this.length);
    this.begin = clamp(begin, 0, this.length - this.span);
    for (const listener of this.listeners) listener();
  }

  zoom(factor, around) {
    const span = clamp(this.span / factor, this.length * 1e-9, this.length);
    this.show(around - ((around - this.begin) * span) / this.span, span);
  }

  x(value, width) {
    return GUTTER + ((value - this.begin) / this.span) * (width - GUTTER);
  }

  valueAt(x, width) {
    return this.begin + ((x - GUTTER) / (width - GUTTER)) * this.span;
  }
}

// Marks round values along the bottom of a picture. `format` also takes the digits that they need.
function drawRuler(picture, context, view, format, leastStep = 0) {
  const rough = (view.span * 110) / Math.max(picture.width - GUTTER, 110);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(
    leastStep,
    [1, 2, 5, 10].find((multiple) => multiple * power >= rough) * power,
  );
  const digits = Math.ceil(Math.log10((view.begin + view.span) / step + 1)) + 1;
  const y = picture.height - RULER;
  for (let tick = Math.ceil(view.begin / step); tick * step <= view.begin + view.span; tick++) {
    const x = Math.round(view.x(tick * step, picture.width));
    picture.box(context, "muted", x, y, 1, 4);
    if (x < picture.width - 24)
      picture.text(context, format(tick * step, digits), x, y + 13, "center");
  }
}

// What takes time, once in each trip of the loops around it.
function activitiesOf(plan, rows) {
  const timed = (source, rest) => ({
    start: source.start_seconds,
    duration: source.duration_seconds,
    ...rest,
  });
  const computing = plan.timeline.compute.map((span) =>
    timed(span, {
      lane: "compute",
      colour: PHASE_COLOURS[span.location?.origin?.phase] ?? "compute",
      loop: span.loop,
      busy: span.busy_seconds / span.duration_seconds, // Below 1 where kernels were merged.
      name: withoutDialect(span.op),
      describe: () => `${formatCount(span.kernel_count, "kernel")}, ${where(span.location)}.`,
    }),
  );
  const depths = [];
  const looping = plan.schedule.loops.map((loop) => {
    depths.push(loop.parent === null ? 1 : depths[loop.parent] + 1);
    return timed(loop, {
      lane: depths.at(-1) === 1 ? "loops" : `loops, depth ${depths.at(-1)}`,
      colour: "loop",
      loop: loop.parent,
      name:
        loop.trip_count === null
          ? "loop of unknown length, drawn as one trip"
          : `loop of ${formatCount(loop.trip_count, "trip")}`,
      describe: () => `${where(loop.location)}.`,
    });
  });
  const companions = new Map();
  for (const { collective } of rows)
    companions.set(collective.combined_with, (companions.get(collective.combined_with) ?? -1) + 1);
  const leaders = rows.filter((row) => (row.collective.combined_with ?? row.index) === row.index);
  const exchanging = leaders.flatMap((row) => {
    const others = companions.get(row.index);
    const describe = () =>
      `Collective ${row.index}${others ? `, combined with ${formatCount(others, "other")}` : ""}` +
      `: ${row.tiles}, ${row.where}. ${row.why}`;
    return row.collective.links.map((link) =>
      timed(row.collective, {
        lane: `${link} links`,
        colour: row.kind,
        loop: row.collective.loop,
        name: `${row.name} over ${row.axes}`,
        describe,
      }),
    );
  });
  const copying = plan.schedule.host_copies.map((copy) =>
    timed(copy, {
      lane: copy.to_host ? "to the host" : "from the host",
      colour: "host_copy",
      loop: copy.loop,
      name: `copy of ${copy.local_type}`,
      describe: () => `${formatBytes(copy.bytes)}, ${where(copy.location)}.`,
    }),
  );
  return [...computing, ...looping, ...exchanging, ...copying].filter(
    (activity) => activity.start !== null,
  );
}

// The most trips of any one loop that keep the events within bounds; at least 1.
function mostTrips(loops, activities) {
  for (let most = MOST_EVENTS; most > 1; most >>= 1) {
    const runs = [];
    for (const loop of loops)
      runs.push((runs[loop.parent] ?? 1) * Math.min(loop.trip_count ?? 1, most));
    const trips = runs.reduce((sum, count) => sum + count, 0);
    if (
      activities.reduce((sum, activity) => sum + (runs[activity.loop] ?? 0), trips) <= MOST_EVENTS
    )
      return most;
  }
  return 1;
}

// Lanes of {name, events}, whose events are in order of time.
function unroll(loops, activities, most) {
  const delays = []; // For each loop, those of all its trips.
  for (const loop of loops) {
    const trips = Array.from(
      { length: Math.min(loop.trip_count ?? 1, most) },
      (_, trip) => trip * loop.trip_seconds,
    );
    delays.push(
      (delays[loop.parent] ?? [0]).flatMap((outer) => trips.map((inner) => outer + inner)),
    );
  }
  const lanes = new Map();
  for (const activity of activities) {
    for (const delay of delays[activity.loop] ?? [0]) {
      if (!lanes.has(activity.lane)) lanes.set(activity.lane, []);
      lanes.get(activity.lane).push({
        activity,
        begin: activity.start + delay,
        end: activity.start + delay + activity.duration,
      });
    }
  }
  return [...lanes].map(([name, events]) => ({
    name,
    events: events.sort((a, b) => a.begin - b.begin),
  }));
}

class Timeline {
  lane = 0;
  index = null; // Of the selected event, within its lane.

  constructor(lanes, view) {
    Object.assign(this, { lanes, view });
    this.picture = new Picture(
      byId("timeline-chart"),
      () => lanes.length * LANE + RULER,
      (context) => this.draw(context),
    );
    view.listeners.push(() => this.picture.refresh());
    this.listenToKeys();
    this.listenToPointer();
    this.picture.refresh();
  }

  get selected() {
    return this.lanes[this.lane].events[this.index];
  }

  // The time that zooming keeps in place.
  get focus() {
    const { begin, span } = this.view;
    return this.selected
      ? clamp((this.selected.begin + this.selected.end) / 2, begin, begin + span)
      : begin + span / 2;
  }

  listenToKeys() {
    const { view } = this;
    const step = (by) =>
      this.selected
        ? this.select(this.lane, this.index + by)
        : this.selectNear(this.lane, view.begin);
    const zoomIn = () => view.zoom(2, this.focus);
    const zoomOut = () => view.zoom(0.5, this.focus);
    const reset = () => view.show(0, view.length);
    onKeys(this.picture.canvas, {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      ArrowUp: () => this.selectNear(this.lane - 1, this.focus),
      ArrowDown: () => this.selectNear(this.lane + 1, this.focus),
      PageUp: () => this.selectNear(this.lane, this.focus - view.span / 10),
      PageDown: () => this.selectNear(this.lane, this.focus + view.span / 10),
      Home: () => this.select(this.lane, 0),
      End: () => this.select(this.lane, Infinity),
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
      0: reset,
    });
    byId("zoom-in").addEventListener("click", zoomIn);
    byId("zoom-out").addEventListener("click", zoomOut);
    byId("zoom-reset").addEventListener("click", reset);
  }

  listenToPointer() {
    const { view, picture } = this;
    const { canvas } = picture;
    let grip = null;
    canvas.addEventListener("pointerdown", (event) => {
      grip = { x: event.offsetX, begin: view.begin };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!grip) return;
      view.show(
        grip.begin +
          view.valueAt(grip.x, picture.width) -
          view.valueAt(event.offsetX, picture.width),
        view.span,
      );
    });
    canvas.addEventListener("pointerup", (event) => {
      if (grip && Math.abs(event.offsetX - grip.x) < 4) {
        this.selectNear(
          Math.floor(event.offsetY / LANE),
          view.valueAt(event.offsetX, picture.width),
        );
      }
    });
    canvas.addEventListener("lostpointercapture", () => (grip = null));
    const zoom = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      view.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), view.valueAt(event.offsetX, picture.width));
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
  }

  selectNear(lane, time) {
    lane = clamp(lane, 0, this.lanes.length - 1);
    const distances = this.lanes[lane].events.map((event) =>
      Math.max(event.begin - time, time - event.end, 0),
    );
    this.select(lane, distances.indexOf(distances.reduce((a, b) => Math.min(a, b))));
  }

  select(lane, index) {
    this.lane = lane;
    this.index = clamp(index, 0, this.lanes[lane].events.length - 1);
    const { activity, begin, end } = this.selected;
    byId("timeline-detail").replaceChildren(
      swatch(activity.colour),
      element("strong", {}, activity.name),
      ` at ${formatSeconds(begin, 6)} for ${formatSeconds(activity.duration)}. `,
      ...prose(activity.describe()),
    );
    const { view } = this;
    const shown = end >= view.begin && begin <= view.begin + view.span;
    view.show(shown ? view.begin : begin - view.span / 2, view.span);
  }

  // The left and right of an event, within the picture.
  extent(event) {
    const { width } = this.picture;
    return [event.begin, event.end].map((time) => clamp(this.view.x(time, width), GUTTER, width));
  }

  draw(context) {
    const { picture } = this;
    for (const [i, lane] of this.lanes.entries()) {
      picture.text(context, lane.name, GUTTER - 10, i * LANE + LANE / 2, "right");
      picture.box(context, "well", GUTTER, i * LANE + 2, picture.width - GUTTER, LANE - 4);
      this.drawLane(context, lane.events, i * LANE + 2, LANE - 4);
    }
    drawRuler(picture, context, this.view, formatSeconds);
    if (!this.selected) return;
    const [left, right] = this.extent(this.selected);
    if (right === GUTTER || left === picture.width) return;
    context.strokeStyle = picture.colour("text");
    context.lineWidth = 2;
    context.strokeRect(left, this.lane * LANE + 2, Math.max(right - left, 1), LANE - 4);
  }

  drawLane(context, events, top, height) {
    const { picture } = this;
    const cover = new Map(); // For each colour, how much of each column its thin events fill.
    for (const event of events) {
      const [left, right] = this.extent(event);
      const { colour, name, busy = 1 } = event.activity;
      if (right - left >= THINNEST) {
        picture.box(context, colour, left, top, right - left - 0.5, height);
        if (right - left > 30 && context.measureText(name).width + 10 < right - left) {
          picture.text(context, name, left + 5, top + height / 2, "left", "on-event");
        }
      } else if (right > left) {
        if (!cover.has(colour)) cover.set(colour, new Float64Array(picture.width + 1));
        for (let x = Math.floor(left); x < right; x++)
          cover.get(colour)[x] += busy * (Math.min(right, x + 1) - Math.max(left, x));
      }
    }
    const stacked = new Float64Array(picture.width + 1);
    for (const [colour, columns] of cover) {
      for (const [x, share] of columns.entries()) {
        if (share === 0) continue;
        const tall = Math.min(Math.max(share * height, 2), height - stacked[x]);
        stacked[x] += tall;
        picture.box(context, colour, x, top + height - stacked[x], 1, tall);
      }
    }
  }
}

function showNotice(...parts) {
  const notice = byId("timeline-notice");
  notice.hidden = false;
  notice.append(...parts, " ");
}

function showTimeline({ plan, assumed }, rows, view) {
  const { timing } = plan.summary;
  const activities = timing ? activitiesOf(plan, rows) : [];
  const most = mostTrips(plan.schedule.loops, activities);
  const lanes = unroll(plan.schedule.loops, activities, most);
  if (!timing) {
    showNotice(
      "Times need a hardware profile. To see them, add a flag such as ",
      code("--hardware h100"),
      ".",
    );
  } else if (assumed) {
    showNotice(
      `No hardware was given, so this plan minimises bytes, `,
      `and its times are estimated for ${timing.hardware}. To plan for your own, add `,
      code("--hardware"),
      ".",
    );
  }
  if (timing && lanes.length === 0) showNotice("Nothing in this program takes time.");
  if (lanes.length === 0) {
    byId("timeline-view").hidden = byId("zoom").hidden = true;
    return;
  }
  if (plan.schedule.loops.some((loop) => loop.trip_count > most))
    showNotice(`Loops show only their first ${formatCount(most, "trip")}.`);
  const colours = new Set(activities.map((activity) => activity.colour));
  byId("legend").append(...[...colours].map((colour) => element("li", {}, swatch(colour), colour)));
  new Timeline(lanes, view);
}

// `points` are [x, bytes] in order; each holds until the next.
function drawMemory(picture, context, view, points, peak, capacity) {
  const bottom = picture.height - RULER;
  // A chip that is far larger would flatten the curve.
  const ceiling = capacity !== null && capacity < 3 * peak ? capacity : null;
  const y = (bytes) => bottom - (bytes / Math.max(peak, ceiling, 1)) * (bottom - 22);
  const x = (value) => clamp(view.x(value, picture.width), GUTTER, picture.width);
  context.beginPath();
  for (const [i, [from, bytes]] of points.entries()) {
    context.lineTo(x(from), y(bytes));
    context.lineTo(x(points[i + 1]?.[0] ?? view.length), y(bytes));
  }
  context.fillStyle = context.strokeStyle = picture.colour("accent");
  context.lineJoin = "round";
  context.stroke();
  context.lineTo(picture.width, bottom);
  context.lineTo(GUTTER, bottom);
  context.globalAlpha = 0.2;
  context.fill();
  context.globalAlpha = 1;
  for (const bytes of [0, peak / 2, peak]) {
    picture.box(context, "line", GUTTER, Math.round(y(bytes)), picture.width - GUTTER, 1);
    picture.text(context, formatBytes(bytes), GUTTER - 10, y(bytes), "right");
  }
  if (ceiling !== null) {
    picture.box(context, "alert", GUTTER, Math.round(y(ceiling)), picture.width - GUTTER, 1);
    picture.text(
      context,
      `the chip has ${formatBytes(ceiling)}`,
      GUTTER + 4,
      y(ceiling) - 9,
      "left",
      "alert",
    );
  }
  const at = points.find(([, bytes]) => bytes === peak)?.[0];
  if (!(at >= view.begin && at <= view.begin + view.span)) return;
  picture.box(context, "text", x(at) - 3, y(peak) - 3, 6, 6);
  picture.text(
    context,
    "peak",
    Math.min(x(at), picture.width - 16),
    y(peak) - 12,
    "center",
    "text",
  );
}

function showLive(memory) {
  const headings = [
    ["Live at the peak"],
    ["Role"],
    ["Made by"],
    ["Tile"],
    ["Where"],
    ["Count", "number"],
    ["Bytes", "number"],
    ["Share of the peak"],
  ];
  const row = (value) => {
    const share = value.bytes / memory.peak_bytes;
    const cells = [
      code(value.name),
      enumWord(value.role, "VALUE_ROLE_"),
      withoutDialect(value.op) + (value.stacked ? ", stacked" : ""),
      code(value.local_type),
      where(value.location),
      formatCount(value.count),
      value.local_type.includes("?") ? UNKNOWN : formatBytes(value.bytes),
      meter(share),
    ];
    return element(
      "tr",
      {},
      ...cells.map((cell, i) => element("td", { class: headings[i][1] ?? "" }, cell)),
    );
  };
  byId("live").hidden = memory.live.length === 0;
  byId("live-table").append(
    element(
      "thead",
      {},
      element(
        "tr",
        {},
        ...headings.map(([title, style]) =>
          element("th", { scope: "col", class: style ?? "" }, title),
        ),
      ),
    ),
    element("tbody", {}, ...memory.live.map(row)),
  );
}

function showMemory({ plan, assumed }, timeView) {
  const { memory, timing } = plan.summary;
  const samples = plan.timeline.memory;
  const timed = !assumed;
  const view = timed ? timeView : new View((samples.at(-1)?.position ?? 0) + 1);
  const points = samples.map((sample) => [timed ? sample.seconds : sample.position, sample.bytes]);
  const parts =
    `The estimated peak is ${formatBytes(memory.peak_bytes)}: ` +
    `${formatBytes(memory.argument_bytes)} of arguments, ` +
    `${formatBytes(memory.result_bytes)} of results and ` +
    `${formatBytes(memory.temporary_bytes)} of temporaries.` +
    (memory.bytes_unknown ? " Unknown sizes count as 1." : "") +
    (plan.schedule.loops.length > 0 ? " Of a loop, only the first trip is drawn." : "") +
    (timed ? "" : " The axis counts kernels and collectives.");
  byId("memory-parts").textContent = parts;
  byId("memory-chart").setAttribute("aria-label", `Memory of one device over the step. ${parts}`);
  const picture = new Picture(
    byId("memory-chart"),
    () => 140,
    (context) => {
      drawMemory(
        picture,
        context,
        view,
        points,
        memory.peak_bytes,
        timed ? timing.chip_memory_bytes : null,
      );
      if (timed) drawRuler(picture, context, view, formatSeconds);
      else drawRuler(picture, context, view, (position) => formatCount(position), 1);
    },
  );
  view.listeners.push(() => picture.refresh());
  picture.refresh();
  showLive(memory);
}
