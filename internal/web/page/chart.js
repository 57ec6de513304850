import { compact, svg } from "./dom.js";

const width = 520, height = 120, left = 40, top = 8, bottom = 100;
const shortestSpan = 30_000;

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * unit).find((step) => step >= value);
}

// series maps a class to a field of the points. An unknown value leaves a gap, not a zero.
export function chart(label, points, series) {
  const times = points.map((point) => Date.parse(point.at));
  const end = times.at(-1) ?? Date.now();
  const start = Math.min(times[0] ?? end, end - shortestSpan);
  const most = roundUp(Math.max(1, ...Object.values(series).flatMap((field) => points.map((point) => point[field] ?? 0))));
  const x = (time) => left + ((width - left - 2) * (time - start)) / (end - start);
  const y = (value) => bottom - ((bottom - top) * value) / most;
  const path = (field) => points.map((point, i) => {
    if (point[field] === null) return "";
    const joined = i > 0 && points[i - 1][field] !== null;
    return `${joined ? "L" : "M"}${x(times[i]).toFixed(1)} ${y(point[field]).toFixed(1)}h0`;
  }).join("");
  const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    [0, most / 2, most].flatMap((value) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { class: "end", x: left - 6, y: y(value) + 4 }, compact(value)),
    ]),
    svg("text", { x: left, y: height - 3 }, clock(start)),
    svg("text", { class: "end", x: width, y: height - 3 }, clock(end)),
    Object.entries(series).map(([name, field]) => svg("path", { class: `series ${name}`, d: path(field) })));
}
