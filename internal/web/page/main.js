import { chart } from "./chart.js";
import { diagram } from "./diagram.js";
import { show } from "./dom.js";
import { figures, notices, phases, tables, verify } from "./summary.js";

const interval = 2000, patience = 8000;

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

async function refresh() {
  const [status, history, shards] = await Promise.all([get("v1/status"), get("v1/history"), get("v1/shards")]);
  const points = history ?? [];
  document.title = `${status.job}: ${status.halt ? "halted" : status.phase} · binsync`;
  show("job", status.job);
  show("phases", phases(status));
  show("notices", notices(status));
  show("waiting", `Waiting for ${status.waiting_for}.`);
  show("figures", figures(status, points.at(-1)));
  show("diagram", diagram(status, shards));
  show("lag", chart("Lag", points, { lag: "lag_seconds" }));
  show("throughput", chart("Throughput", points, { copied: "copied_per_second", changes: "changes_per_second" }));
  show("tables", tables(status));
  show("verify", verify(status.verify));
}

async function poll() {
  const offline = document.getElementById("offline");
  try {
    await refresh();
    offline.hidden = true;
  } catch (error) {
    console.error(error);
    offline.hidden = false;
  }
  setTimeout(poll, interval);
}

poll();
