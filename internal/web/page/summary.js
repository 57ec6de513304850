import { count, duration, html, table } from "./dom.js";

const story = ["copying", "indexing", "streaming", "switched", "finished"];
// These pass within a cutover, a rollback or a finish, and are shown only while they last.
const passing = { fencing: 3, announcing: 3, "fencing-targets": 4, returning: 4, returned: 4, finishing: 4 };
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const isCopied = (t) => t.state !== "waiting" && t.state !== "copying";
const expected = (t) => (isCopied(t) ? t.rows_copied : Math.max(t.rows_estimated, t.rows_copied));
const fraction = (tables) =>
  tables.every(isCopied) ? 1 : Math.min(0.99, sum(tables, (t) => t.rows_copied) / Math.max(1, sum(tables, expected)));
const percent = (tables) => `${Math.floor(100 * fraction(tables))}%`;

export function phases({ phase }) {
  const steps = phase in passing ? story.toSpliced(passing[phase], 0, phase) : story;
  const current = steps.indexOf(phase);
  return steps.map((step, i) => html("li", i === current ? { "aria-current": "step" } : { class: i < current ? "done" : "" }, step));
}

export function notices(status) {
  const notice = (kind, title, text, remedy) =>
    html("div", { class: `notice ${kind}` }, html("strong", {}, `${title} `), text, remedy && html("p", {}, html("b", {}, "Fix: "), remedy));
  return [
    status.halt && notice("bad", "Halted.", status.halt.cause, status.halt.remedy),
    status.verify.differences > 0
      ? notice("bad", "Data differs.", `${count(status.verify.differences)} rows are not as on the source.`, "`binsync verify --repair`")
      : undefined,
    status.last_error && notice("", "Retrying after an error.", status.last_error),
    status.paused ? notice("", "Paused.", "Go on with `binsync resume`.") : undefined,
    ...(status.warnings ?? []).map((warning) => notice("", "Warning.", warning)),
  ];
}

function copyDetail(tables, rate) {
  const copied = sum(tables, (t) => t.rows_copied);
  const left = sum(tables, expected) - copied;
  return left > 0 && rate >= 1 ? `${count(rate)} rows/s, ${duration(left / rate)} left` : `${count(copied)} rows`;
}

export function figures(status, now = {}) {
  const figure = (name, value, detail) =>
    html("div", {}, html("dt", {}, name), html("dd", { class: "value" }, value), html("dd", { class: "muted" }, detail));
  const lags = status.sources.map((s) => s.lag_seconds);
  return [
    figure("Copy", percent(status.tables), copyDetail(status.tables, now.copied_per_second)),
    figure("Lag", duration(lags.includes(null) ? null : Math.max(0, ...lags)), "of the slowest source"),
    figure("Changes", count(sum(status.tables, (t) => t.changes)), `${count(now.changes_per_second ?? 0)} a second`),
    figure("Mode", status.mode, "what /v1/mode tells the application"),
  ];
}

export function tables(status) {
  return table([
    ["Table", (t) => t.name],
    ["State", (t) => t.state],
    ["Copy", (t) => html("progress", { value: fraction([t]), "aria-label": `Copy of ${t.name}` })],
    ["", (t) => percent([t]), "number"],
    ["Rows copied", (t) => count(t.rows_copied), "number"],
    ["Changes", (t) => count(t.changes), "number"],
    ["Without parent", (t) => count(t.orphans), "number"],
  ], status.tables);
}

function verdict(v) {
  if (v.running) return `Comparing: ${count(v.running.rows)} of about ${count(v.running.rows_expected)} rows.`;
  if (v.passed) return `Passed. Every table has been compared in full since ${new Date(v.compared_at).toLocaleString("en-GB")}.`;
  if (v.differences > 0) return "Rows differ. `binsync verify` names them.";
  return "No difference is known, but not every table has been compared in full. Run `binsync verify`.";
}

export function verify(v) {
  return [
    html("div", {}, verdict(v), " ", html("span", { class: "muted" },
      `${count(v.rows_compared)} rows compared and ${count(v.rows_repaired)} repaired by this daemon.`)),
    v.differing_tables && table([["Table", (t) => t.table], ["Rows that differ", (t) => count(t.rows), "number"]], v.differing_tables),
  ];
}
