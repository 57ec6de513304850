import { count, duration, svg } from "./dom.js";

const width = 520, boxHeight = 50, pitch = 62;
const source = { x: 1, width: 124 }, hub = { x: 168, width: 84 }, target = { x: 318, width: 201 };

const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function wire(x1, y1, x2, y2, up) {
  const bend = (x1 + x2) / 2;
  return svg("path", { class: up ? "wire" : "wire down", d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}` });
}

function box(column, middle, name, tip, ...details) {
  return svg("g", { transform: `translate(${column.x} ${middle - boxHeight / 2})` },
    svg("title", {}, `${name}\n${tip}`),
    svg("rect", { class: "box", width: column.width, height: boxHeight, rx: 6 }),
    svg("text", { class: "name", x: 10, y: 21 }, shorten(name, 12)),
    details);
}

export function diagram(status, shards) {
  const height = pitch * Math.max(status.sources.length, status.targets.length);
  const middle = (i, list) => height / 2 + (i - (list.length - 1) / 2) * pitch;
  const rows = new Map(shards.map((shard) => [shard.name, shard.rows]));
  const most = Math.max(1, ...rows.values());
  const flowing = status.sources.some((s) => s.connected);
  const barWidth = target.width - 20;

  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Sources and shards" },
    status.sources.flatMap((s, i, all) => [
      wire(source.x + source.width, middle(i, all), hub.x, height / 2, s.connected),
      box(source, middle(i, all), s.name, s.position,
        svg("text", { x: 10, y: 39 }, s.connected ? `lag ${duration(s.lag_seconds)}` : "not connected")),
    ]),
    svg("rect", { class: "box hub", x: hub.x, y: height / 2 - 18, width: hub.width, height: 36, rx: 18 }),
    svg("text", { class: "name middle", x: hub.x + hub.width / 2, y: height / 2 + 4 }, "binsync"),
    status.targets.flatMap((t, i, all) => {
      const held = rows.get(t.name) ?? null;
      return [
        wire(hub.x + hub.width, height / 2, target.x, middle(i, all), flowing),
        box(target, middle(i, all), t.name, `${count(t.rows_written)} written, ${count(t.rows_deleted)} deleted`,
          svg("text", { class: "end", x: target.width - 10, y: 21 }, held === null ? `${count(t.rows_written)} written` : `${count(held)} rows`),
          svg("rect", { class: "share", x: 10, y: 32, width: (barWidth * held) / most, height: 6, rx: 3 })),
      ];
    }));
}
