// Looks a gene up in what report.py has worded, and hands the figures to Plotly.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MOST_FOUND = 30;

// Users' text only ever becomes text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function verdictOf({ verdict, reason, q }) {
  if (verdict) return `A target (q = ${q}), and ${verdict}. ${reason}`;
  return q ? `No target (q = ${q}).` : "No experiment that is counted tested it.";
}

function show(gene) {
  byId("protein-name").textContent = gene.name;
  byId("verdict").textContent = verdictOf(gene);
  const rows = data.experiments.map(([label, material], at) => {
    const [, finding, effect, q] = gene.cells[at] ?? ["", data.not_measured, "", ""];
    const words = [label, material, finding].map((text) => element("td", {}, text));
    return element("tr", {}, ...words, ...[effect, q].map((text) => element("td", { className: "whole" }, text)));
  });
  byId("cells").replaceChildren(...rows);
  const curves = `target-${data.genes.indexOf(gene)}`;
  Object.assign(byId("to-curves"), { hidden: !byId(curves), href: `#${curves}` });
}

function open(name) {
  show(data.genes.find((gene) => gene.name === name));
  byId("found").hidden = true;
  byId("protein").scrollIntoView({ block: "nearest" });
  byId("protein-name").focus({ preventScroll: true });
}

// A whole name comes first, then the start of one.
function matches(query) {
  const rank = (gene) => {
    const names = [gene.name, ...Object.values(gene.cells).map(([id]) => id)].map((name) => name.toLowerCase());
    const tests = [(name) => name === query, (name) => name.startsWith(query), (name) => name.includes(query)];
    return tests.findIndex((test) => names.some(test));
  };
  const ranked = data.genes.map((gene) => [rank(gene), gene.name]).filter(([at]) => at >= 0);
  return ranked.sort(([one], [other]) => one - other).map(([, name]) => name);
}

const field = byId("search").querySelector("input");

function showFound() {
  const query = field.value.trim().toLowerCase();
  const found = query ? matches(query) : [];
  const count = `${found.length.toLocaleString("en")} found${found.length > MOST_FOUND ? `; here are the first ${MOST_FOUND}` : ""}.`;
  byId("found").hidden = !query;
  byId("found").querySelector("p").textContent = found.length ? count : "No experiment measured a protein of that name. Try its gene or its ID.";
  const item = (name) => element("li", {}, element("button", { type: "button", onclick: () => open(name) }, name));
  byId("found").querySelector("ul").replaceChildren(...found.slice(0, MOST_FOUND).map(item));
  return found;
}

field.oninput = showFound;
byId("search").onsubmit = (event) => {
  event.preventDefault();
  const [best] = showFound();
  if (best !== undefined) open(best);
};
document.querySelectorAll("#verdicts .name").forEach((button, at) => (button.onclick = () => open(data.genes[at].name)));

// Plots are drawn as they come into view, or all at once for printing.
const waiting = new Set(document.querySelectorAll("[data-figure]"));

async function draw(box) {
  if (!waiting.delete(box)) return;
  await Plotly.newPlot(box, { ...data.figures[box.dataset.figure], config: data.config });
  if (box.dataset.figure === "dots") box.on("plotly_click", ({ points }) => open(points[0].customdata));
}

const watcher = new IntersectionObserver((boxes) => boxes.forEach((box) => box.isIntersecting && draw(box.target)), {
  rootMargin: "600px",
});
document.body.classList.add("scripted");
waiting.forEach((box) => watcher.observe(box));
addEventListener("beforeprint", () => waiting.forEach(draw));
show(data.genes[0]);
