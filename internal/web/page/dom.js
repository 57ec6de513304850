// Children are appended as nodes or as text, never as markup, so a name from a database stays text.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child !== undefined));
  return node;
}

export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// show leaves unchanged content alone, so that text can be selected and copied.
export function show(id, ...children) {
  const target = document.getElementById(id);
  const next = build(target.cloneNode(false), {}, children);
  if (!next.isEqualNode(target)) target.replaceChildren(...next.childNodes);
}

// Each column is a heading, a function from an item to its cell, and optionally a class.
export function table(columns, items) {
  const row = (tag, cell) => html("tr", {}, columns.map((column) => html(tag, { class: column[2] ?? "" }, cell(column))));
  return html("table", {},
    html("thead", {}, row("th", ([heading]) => heading)),
    html("tbody", {}, items.map((item) => row("td", ([, cell]) => cell(item)))));
}

export const count = (n) => Math.round(n).toLocaleString("en");

export const compact = (n) => n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export function duration(seconds) {
  if (seconds === null) return "unknown";
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}
