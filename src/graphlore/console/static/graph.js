// The drawing and the list beside it, which grow together. Stored text only ever becomes text.

const MOST_NODES = 300; // beyond that, a drawing says nothing
const LABEL_CHARS = 30;
const MARGIN = { x: 72, top: 28, bottom: 76 }; // pixels, for labels and the legend
const ROOM = { least: 10000, forMemoryLabels: 17000, most: 45000 }; // square pixels a node
const STEP = 12; // neighbours that each further expansion asks for, up to the verb's limit
const MOST_ASKED = 100;

const canvas = document.getElementById("canvas");
const list = document.getElementById("nodes");
const told = document.getElementById("told");
const blank = list.firstElementChild.cloneNode(true);
const first = JSON.parse(canvas.dataset.graph);
const entries = new Map();
const asked = new Map([[first.centre, STEP]]);

await document.fonts.load("12px Inter");
const cy = cytoscape({ container: canvas, style: styles(), minZoom: 0.25, maxZoom: 2.5 });

function styles() {
  const colour = (selector, property = "color") =>
    getComputedStyle(document.querySelector(selector))[property];
  const ink = colour("body"), muted = colour(".legend"), card = colour(".explorer", "backgroundColor");
  const label = { "font-family": "Inter, sans-serif", "text-outline-color": card, "text-outline-width": 2.5 };
  const rule = (selector, style) => ({ selector, style });
  return [
    rule("node", {
      ...label, label: "data(label)", color: ink, "font-size": 11.5, "font-weight": 500,
      "text-valign": "bottom", "text-margin-y": 5, width: "data(size)", height: "data(size)",
      "background-color": colour(".legend .other"), "overlay-opacity": 0, "z-index": 1,
    }),
    ...["file", "symbol", "error"].map((kind) =>
      rule(`node[kind = "${kind}"]`, { "background-color": colour(`.legend .${kind}`) })),
    rule('node[type = "memory"]', {
      shape: "round-rectangle", "background-color": colour(".legend .memory"),
      color: muted, "font-size": 11, "font-weight": 400, "text-wrap": "wrap", "text-max-width": 110,
    }),
    rule('node[type = "memory"].crowded', { "text-opacity": 0 }),
    rule('node[type = "memory"].chosen', { "text-opacity": 1, color: ink, "z-index": 2 }),
    rule("node.centre", { "z-index": 2, "font-size": 14, "font-weight": 600, "border-width": 12, "border-color": muted, "border-opacity": 0.18 }),
    rule("edge", { width: 1, "line-color": muted, "line-opacity": 0.3, "curve-style": "straight", events: "no" }),
    rule("edge[?link]", {
      ...label, label: "data(relation)", color: muted, "font-size": 10.5, "text-rotation": "autorotate",
      width: 1.5, "line-opacity": 0.8, "curve-style": "bezier",
      "target-arrow-shape": "triangle", "target-arrow-color": muted, "arrow-scale": 0.8,
    }),
    rule(".faded", { opacity: 0.15 }),
  ];
}

function address(path, query) {
  return `${path}?${new URLSearchParams({ ...query, project: canvas.dataset.project })}`;
}

// A file's name, with its folder where there is room.
function shortPath(path) {
  const parts = path.split("/"), withFolder = parts.slice(-2).join("/");
  return withFolder.length <= 18 ? withFolder : parts.at(-1);
}

function labelOf({ name, kind, type }) {
  const letters = [...(type === "entity" && kind === "file" ? shortPath(name) : name)];
  return letters.length > LABEL_CHARS ? `${letters.slice(0, LABEL_CHARS).join("").trimEnd()}…` : letters.join("");
}

function addEntry(node) {
  const entry = blank.cloneNode(true), isMemory = node.type === "memory";
  const link = entry.querySelector("a"), button = entry.querySelector("button");
  entry.querySelector(".dot").className = `dot ${isMemory ? "memory" : node.kind}`;
  link.textContent = node.name;
  link.href = isMemory ? address(`/memories/${node.id}`, {}) : address("/graph", { id: node.name });
  button.hidden = false;
  button.ariaLabel = `Expand ${node.name}`;
  button.onclick = () => expand(cy.$id(node.id));
  for (const type of ["mouseenter", "focusin"]) entry.addEventListener(type, () => highlight(cy.$id(node.id)));
  for (const type of ["mouseleave", "focusout"]) entry.addEventListener(type, () => highlight(null));
  entries.set(node.id, list.appendChild(entry));
}

// The list says in words what the edges show.
function describe(node) {
  const links = node.connectedEdges("[?link]").map((edge) =>
    `${labelOf(edge.source().data())} ${edge.data("relation")} ${labelOf(edge.target().data())}`);
  const { kind, mentions } = node.data();
  const count = mentions && `${mentions.toLocaleString("en")} ${mentions === 1 ? "memory" : "memories"}`;
  const about = node.outgoers('edge[relation = "mentions"]').targets().map((each) => labelOf(each.data()));
  const words = [kind, count, ...links, about.length && `mentions ${about.join(", ")}`];
  entries.get(node.id()).querySelector("small").textContent = words.filter(Boolean).join(" · ");
}

function add({ nodes, edges }, around) {
  const fresh = nodes.filter(({ id }) => cy.$id(id).empty()).slice(0, MOST_NODES - cy.nodes().length);
  fresh.forEach((node, number) => {
    const angle = (2 * Math.PI * number) / fresh.length, reach = number || cy.nodes().length ? 160 : 0;
    const size = node.type === "memory" ? 11 : 13 + 3 * Math.min(5, Math.log(1 + node.mentions));
    const position = { x: around.x + reach * Math.cos(angle), y: around.y + reach * Math.sin(angle) };
    cy.add({ data: { ...node, label: labelOf(node), size }, position, classes: node.id === first.centre ? "centre" : "" });
    addEntry(node);
  });
  for (const edge of edges) {
    const id = `\n${edge.source}\n${edge.relation}\n${edge.target}`; // no node's id has a newline
    const hasEnds = entries.has(edge.source) && entries.has(edge.target);
    if (hasEnds && cy.$id(id).empty()) cy.add({ data: { ...edge, id } });
  }
  cy.nodes().forEach(describe);
  if (fresh.length) arrange();
  return fresh.length;
}

function arrange() {
  cy.layout({
    name: "fcose", quality: "proof", animate: false, randomize: false, fit: false,
    nodeRepulsion: () => 120000, edgeElasticity: () => 0.35,
    idealEdgeLength: (edge) => (edge.data("link") ? 150 : 110),
  }).run();
  fit();
}

// Stretching the layout over the canvas keeps the labels readable, which zooming out would not.
function fit() {
  const nodes = cy.nodes();
  const width = cy.width() - 2 * MARGIN.x, height = cy.height() - MARGIN.top - MARGIN.bottom;
  const room = (cy.width() * cy.height()) / nodes.length;
  const scale = Math.sqrt(Math.min(Math.max(room, ROOM.least), ROOM.most) / room);
  const along = (axis, length) => {
    const all = nodes.map((node) => node.position(axis)), least = Math.min(...all);
    const span = Math.max(...all) - least;
    return (node) => (span < 1 ? 0 : ((node.position(axis) - least) / span - 0.5) * length * scale);
  };
  const x = along("x", width), y = along("y", height);
  nodes.positions((node) => ({ x: x(node), y: y(node) }));
  nodes.not(".centre").toggleClass("crowded", room < ROOM.forMemoryLabels);
  cy.viewport({ zoom: Math.min(1, 1 / scale), pan: { x: cy.width() / 2, y: MARGIN.top + height / 2 } });
}

async function expand(node) {
  const { id, name, type } = node.data();
  if (cy.nodes().length >= MOST_NODES) {
    told.textContent = "The drawing is full. Open an entity from the list to start again from it.";
    return;
  }
  const limit = Math.min(MOST_ASKED, (asked.get(id) ?? 0) + STEP);
  const response = await fetch(address("/graph/around", { id: type === "memory" ? id : name, limit })).catch(() => null);
  if (!response?.ok) {
    told.textContent = "That could not be expanded. Load the page again to see why.";
    return;
  }
  asked.set(id, limit);
  const added = add(await response.json(), node.position());
  told.textContent = added ? `Added ${added}; ${cy.nodes().length} nodes in all.` : `Nothing more is around ${labelOf(node.data())}.`;
}

function highlight(node) {
  cy.elements().removeClass("faded chosen");
  if (node) cy.elements().difference(node.addClass("chosen").closedNeighborhood()).addClass("faded");
}

function choose(node) {
  for (const [id, entry] of entries) entry.classList.toggle("chosen", id === node.id());
  list.scrollTop = entries.get(node.id()).offsetTop - list.offsetTop - list.clientHeight / 3;
}

list.replaceChildren();
add(first, { x: 0, y: 0 });

cy.on("resize", fit);
cy.on("mouseover", "node", ({ target }) => { highlight(target); choose(target); canvas.style.cursor = "pointer"; });
cy.on("mouseout", "node", () => { highlight(null); canvas.style.cursor = ""; });
cy.on("tap", "node", ({ target }) => { highlight(null); choose(target); expand(target); });

for (const button of document.querySelectorAll("[data-zoom]")) {
  const middle = () => ({ x: cy.width() / 2, y: cy.height() / 2 }), by = button.dataset.zoom;
  button.onclick = () => (by === "fit" ? fit() : cy.zoom({ level: cy.zoom() * by, renderedPosition: middle() }));
}
const restyle = () => cy.style(styles());
addEventListener("themechange", restyle);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
