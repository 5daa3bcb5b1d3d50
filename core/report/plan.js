// The plan, which is a CompileResponse with null for what is absent, and the words for its parts.
"use strict";

// Control characters are spelled out, as in a terminal, and so are those that reorder text.
function visible(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

// Undoes Pool in client/cli/report.cc, and returns its last entry. Equal values are shared.
function unpack(pool) {
  const values = [];
  for (const entry of pool) {
    if (!Array.isArray(entry)) {
      values.push(typeof entry === "string" ? visible(entry) : entry);
      continue;
    }
    const [names, ...items] = entry.map((index) => values[index]);
    values.push(
      names === null ? items : Object.fromEntries(names.map((name, i) => [name, items[i]])),
    );
  }
  return values.at(-1);
}

const UNKNOWN = "?";
const COUNTS = new Intl.NumberFormat("en-US");

function formatCount(count, noun) {
  return COUNTS.format(count) + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
}

// The amount in the largest unit of which it has at least one, and that unit.
function scaled(amount, step, units) {
  let unit = 0;
  for (; amount >= step && unit + 1 < units.length; unit++) amount /= step;
  return [amount, units[unit]];
}

function formatBytes(bytes) {
  const [amount, unit] = scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
  return `${amount.toFixed(unit === "B" ? 0 : 2)} ${unit}`;
}

function formatFlops(flops) {
  const [amount, unit] = scaled(flops, 1000, ["", "k", "M", "G", "T", "P", "E"]);
  return `${Number(amount.toPrecision(3))} ${unit}FLOP`;
}

function formatSeconds(seconds, digits = 3) {
  if (seconds === 0) return "0 s";
  const [amount, unit] = scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
  return `${Number(amount.toPrecision(digits))} ${unit}`;
}

function formatShare(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

// "COLLECTIVE_KIND_ALL_GATHER" gives "all_gather".
function enumWord(name, prefix) {
  return name.slice(prefix.length).toLowerCase();
}

function kindOf(kind) {
  return enumWord(kind, "COLLECTIVE_KIND_");
}

function withoutDialect(op) {
  return op.slice(op.lastIndexOf(".") + 1);
}

// The user's own line if the program gives it, or else the place in the request.
function lineOf(location) {
  if (location?.origin?.file)
    return `${location.origin.file.split("/").at(-1)}:${location.origin.line}`;
  return location?.line ? `line ${location.line}` : (location?.field ?? "");
}

// The same with its scope: "model.py:40 in layers_3/mlp (backward)".
function where(location) {
  const { short_scope: path, phase = "PHASE_UNSPECIFIED" } = location?.origin ?? {};
  return [
    lineOf(location),
    path && `in ${path}`,
    phase !== "PHASE_UNSPECIFIED" && `(${enumWord(phase, "PHASE_")})`,
  ]
    .filter(Boolean)
    .join(" ");
}

// Of a type such as "8x16xf32". A dynamic size counts as 1.
function elementCount(type) {
  return type.split("x").reduce((count, dim) => (/^\d+$/.test(dim) ? count * dim : count), 1);
}

// Those of size 1 are left out, if there is a larger one.
function busyAxes({ axes }) {
  return axes.some((axis) => axis.size > 1) ? axes.filter((axis) => axis.size > 1) : axes;
}

function deviceCount(mesh) {
  return mesh.axes.reduce((count, axis) => count * axis.size, 1);
}

// The collectives, with what the table and the timeline say of each. An unknown figure is null.
function describeCollectives(plan) {
  return plan.schedule.collectives.map((collective, index) => {
    const { operand_type: operand, result_type: result, combiner } = collective;
    const guessed = ["ragged_all_to_all", "unknown_exchange"].includes(kindOf(collective.kind));
    const estimated = collective.bytes_unknown && guessed && !(operand + result).includes("?");
    const received = collective.bytes_unknown && !estimated ? null : collective.received_bytes;
    const runs = collective.count_unknown ? null : collective.count;
    const groupSize = plan.schedule.replica_groups[collective.replica_groups].size;
    const plain = combiner === null || combiner === "COMBINER_SUM";
    const why = plan.causes[collective.cause].text;
    return {
      collective,
      index,
      kind: kindOf(collective.kind),
      name: kindOf(collective.kind) + (plain ? "" : ` ${enumWord(combiner, "COMBINER_")}`),
      axes: collective.axes.join(",") || `groups of ${groupSize}`,
      tiles: operand === result ? result : `${operand} → ${result}`,
      specs: collective.spec_before && `${collective.spec_before} → ${collective.spec_after}`,
      estimated,
      received,
      runs,
      total: received === null || runs === null ? null : received * runs,
      where: where(collective.location),
      why:
        why + (collective.uncounted ? " (In a cheaper branch, which the totals leave out.)" : ""),
    };
  });
}
