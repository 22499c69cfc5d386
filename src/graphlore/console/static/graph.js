// The drawing and the list under it, which grow together. Stored text only ever becomes text.

import { arrange, fit, heightFor } from "./graph_layout.js";

const MOST_NODES = 300; // beyond that, a drawing says nothing
const LABEL_CHARS = 34;
const STEP = 7; // neighbours that each further expansion asks for, up to the verb's limit
const MOST_ASKED = 100;
const HEIGHT = { least: 300, most: 1300 }; // pixels
const SHAPES = { symbol: "diamond", error: "triangle", person: "hexagon", team: "hexagon" };

const [canvas, list, told, panel] = ["canvas", "nodes", "told", "chosen"].map((id) => document.getElementById(id));
const legend = document.querySelector(".legend");
const blank = list.firstElementChild.cloneNode(true);
const first = JSON.parse(canvas.dataset.graph);
const entries = new Map(); // the list's, by node id
const swatches = new Map(); // the legend's, by type and kind
const asked = new Map(); // by node id, the limit with which it was expanded
const paths = new Set(); // of the files that are drawn
const isTouched = matchMedia("(pointer: coarse)").matches;

await document.fonts.load("12px Inter");
const cy = cytoscape({ container: canvas, minZoom: 0.2, maxZoom: 2.5, userZoomingEnabled: false });
let chosen = null;

function styles() {
  const colour = (element, property = "color") => getComputedStyle(element)[property];
  const ink = colour(document.body), muted = colour(legend), card = colour(legend.parentElement, "backgroundColor");
  const label = { "font-family": "Inter, sans-serif", "text-outline-color": card, "text-outline-width": 2.5 };
  const rule = (selector, style) => ({ selector, style });
  return [
    rule("node", {
      ...label, label: (node) => node.data("label") ?? "", color: ink, "font-size": 11.5, "font-weight": 500,
      "text-valign": "bottom", "text-margin-y": 5, "text-wrap": "wrap", "text-max-width": 100,
      "text-events": "yes", width: "data(size)", height: "data(size)", "overlay-opacity": 0, "z-index": 1,
      "background-color": (node) => colour(swatches.get(sortOf(node.data()))),
      shape: (node) => (Object.hasOwn(SHAPES, node.data("kind")) ? SHAPES[node.data("kind")] : "ellipse"),
    }),
    rule('node[type = "memory"]', { shape: "round-rectangle", color: muted, "font-size": 11, "font-weight": 400 }),
    rule("node.chosen", { color: ink, "z-index": 2 }),
    rule("node.centre", { "z-index": 2, "font-size": 13, "font-weight": 600, "border-width": 12, "border-color": muted, "border-opacity": 0.18 }),
    rule("edge", {
      ...label, color: muted, "font-size": 9.5, "text-rotation": "autorotate", events: "no",
      width: 1, "line-color": muted, "line-opacity": 0.35, "curve-style": (edge) => (edge.parallelEdges("[weight]").empty() ? "bezier" : "straight"),
    }),
    rule("path" in canvas.dataset ? "edge" : 'edge[relation != "mentions"], edge.chosen', { label: edgeLabel }),
    rule('edge[relation != "mentions"][^weight]', {
      width: 1.3, "line-opacity": 0.7, "target-arrow-shape": "triangle", "target-arrow-color": muted, "arrow-scale": 0.8,
    }),
    rule("edge[weight]", {
      width: (edge) => 1.5 + (6 * edge.data("weight")) / Math.max(5, cy.edges("[weight]").max((each) => each.data("weight")).value),
      "line-color": colour(document.querySelector(".rail .brand .icon"), "backgroundColor"), "line-opacity": 0.4, "z-index": 1,
    }),
    rule(".faded", { opacity: 0.2 }),
  ];
}

// Between two companions the edges lie on each other, and the companions' one has all the labels.
function edgeLabel(edge) {
  const beside = [...new Set(edge.parallelEdges("[^weight]").map((each) => each.data("relation")))];
  if (edge.data("weight")) return [...beside, `${edge.data("weight")}×${beside.length ? "" : " together"}`].join(" · ");
  return edge.parallelEdges("[weight]").empty() ? edge.data("relation") : "";
}

const sortOf = ({ type, kind }) => `${type} ${kind}`;

function address(path, query) {
  return `${path}?${new URLSearchParams({ ...query, project: canvas.dataset.project })}`;
}

function pageOf({ id, name, type }) {
  return type === "memory" ? address(`/memories/${id}`, {}) : address("/graph", { id: name });
}

// A file's name, with its folder where there is room, and with enough to tell it from the others.
function shortPath(path) {
  const parts = path.split("/"), ending = (count) => parts.slice(-count).join("/");
  const isShared = (end) => [...paths].some((other) => other !== path && `/${other}`.endsWith(`/${end}`));
  let count = ending(2).length <= 18 ? 2 : 1;
  while (count < parts.length && isShared(ending(count))) count += 1;
  return ending(count);
}

const isFile = ({ type, kind }) => type === "entity" && kind === "file";

function labelOf(node) {
  const letters = [...(isFile(node) ? shortPath(node.name) : node.name)];
  return letters.length > LABEL_CHARS ? `${letters.slice(0, LABEL_CHARS).join("").replace(/,?\s+\S{0,5}$/u, "")}…` : letters.join("");
}

// A label wraps only at a space, so a long word is given places to break.
const breakable = (label) => label.replace(/[^\s\u200b]{1,14}\/(?=[^\s/]{13})|[^\s\u200b/]{15}(?=\S{4})/gu, "$&\u200b");

function dotOf({ type, kind }, dot = document.createElement("i")) {
  dot.className = `dot ${type}`;
  dot.dataset.sort = kind;
  return dot;
}

function addEntry(node) {
  const entry = blank.cloneNode(true), link = entry.querySelector("a"), button = entry.querySelector("button");
  dotOf(node, entry.querySelector(".dot"));
  link.textContent = node.name;
  link.href = pageOf(node);
  button.hidden = false;
  button.ariaLabel = `Expand ${node.name}`;
  button.onclick = () => expand(cy.$id(node.id));
  for (const type of ["mouseenter", "focusin"]) entry.addEventListener(type, () => highlight(cy.$id(node.id)));
  for (const type of ["mouseleave", "focusout"]) entry.addEventListener(type, () => highlight(chosen));
  entries.set(node.id, list.appendChild(entry));
  if (!swatches.has(sortOf(node))) {
    swatches.set(sortOf(node), dotOf(node));
    legend.appendChild(document.createElement("li")).append(swatches.get(sortOf(node)), node.kind);
  }
}

// Says in words what a node's edges show.
function describe(node) {
  const links = node.connectedEdges('[relation != "mentions"]').map((edge) => {
    const { relation, weight } = edge.data(), often = weight ? ` (${weight}×)` : "";
    return `${labelOf(edge.source().data())} ${relation} ${labelOf(edge.target().data())}${often}`;
  });
  const { kind, mentions } = node.data();
  const count = mentions && `${mentions.toLocaleString("en")} ${mentions === 1 ? "memory" : "memories"}`;
  const about = node.outgoers('edge[relation = "mentions"]').targets().map((each) => labelOf(each.data()));
  return [kind, count, ...links, about.length && `mentions ${about.join(", ")}`].filter(Boolean).join(" · ");
}

function add({ nodes, edges }, around = { x: 0, y: 0 }) {
  const fresh = nodes.filter(({ id }) => !entries.has(id)).slice(0, MOST_NODES - entries.size);
  fresh.forEach((node, number) => {
    const angle = (2 * Math.PI * number) / fresh.length, reach = entries.size ? 160 : 0;
    const size = node.type === "memory" ? 13 : 14 + 2.5 * Math.min(5, Math.log(1 + node.mentions));
    const position = { x: around.x + reach * Math.cos(angle), y: around.y + reach * Math.sin(angle) };
    addEntry(node);
    if (isFile(node)) paths.add(node.name);
    cy.add({ data: { ...node, size }, position, classes: node.id === first.centre ? "centre" : "" });
  });
  for (const edge of edges) {
    const ends = edge.weight ? [edge.source, edge.target].sort() : [edge.source, edge.target];
    const id = ["", edge.relation, ...ends].join("\n"); // no node's id has a newline
    if (ends.every((end) => entries.has(end)) && cy.$id(id).empty()) cy.add({ data: { ...edge, id } });
  }
  for (const node of cy.nodes()) {
    node.data("label", breakable(labelOf(node.data())));
    entries.get(node.id()).querySelector("small").textContent = describe(node);
  }
  cy.style(styles());
  return fresh.length;
}

// On a phone the drawing grows downwards, so that its words stay large enough to read.
function resize() {
  const most = isNarrow() ? HEIGHT.most : Math.max(HEIGHT.least, innerHeight - 230);
  const wanted = heightFor(entries.size, canvas.clientWidth) * (isNarrow() ? 1 : 1.25);
  canvas.style.height = `${Math.min(most, Math.max(HEIGHT.least, wanted))}px`;
  cy.resize();
}

const isNarrow = () => canvas.clientWidth < 560;

function layOut() {
  resize();
  arrange(cy);
  cy.userPanningEnabled(!isTouched); // so that a finger scrolls the page, until it has zoomed in
}

async function neighbours(node, limit) {
  const { id, name, type } = node.data();
  const response = await fetch(address("/graph/around", { id: type === "memory" ? id : name, limit })).catch(() => null);
  if (response?.ok) asked.set(id, limit);
  return response?.ok ? response.json() : null;
}

async function expand(node) {
  if (entries.size >= MOST_NODES) {
    told.textContent = "The drawing is full. Open an entity from the list to start again from it.";
    return;
  }
  const before = asked.get(node.id()) ?? (node.id() === first.centre ? STEP : 0);
  const found = await neighbours(node, Math.min(MOST_ASKED, before + STEP));
  if (!found) {
    told.textContent = "That could not be expanded. Load the page again to see why.";
    return;
  }
  const added = add(found, node.position());
  if (added) layOut();
  highlight(chosen);
  save();
  told.textContent = added ? `Added ${added}; ${entries.size} nodes in all.` : `Nothing more is around ${labelOf(node.data())}.`;
}

function highlight(node) {
  cy.elements().removeClass("faded chosen");
  if (!node) return;
  node.union(node.connectedEdges()).addClass("chosen");
  cy.elements().difference(node.closedNeighborhood()).addClass("faded");
}

function choose(node) {
  chosen = node;
  highlight(node);
  panel.hidden = !node;
  if (!node) return;
  panel.querySelector("small").textContent = node.data("kind");
  panel.querySelector(".words").textContent = node.data("name");
  panel.querySelector("a").href = pageOf(node.data());
}

// The browser's history keeps what was expanded and where it stood. The words are fetched anew,
// so that it never keeps those of a memory that is forgotten.
function save() {
  const positions = cy.nodes().map((node) => [node.id(), { ...node.position() }]);
  const view = { zoom: cy.zoom(), pan: { ...cy.pan() } };
  history.replaceState({ asked: [...asked], positions, view, width: canvas.clientWidth }, "");
}

async function restore(saved) {
  for (const [id, limit] of saved.asked) {
    const found = entries.has(id) && (await neighbours(cy.$id(id), limit));
    if (found) add(found);
  }
  const positions = new Map(saved.positions);
  if (saved.width !== canvas.clientWidth || !cy.nodes().every((node) => positions.has(node.id()))) return layOut();
  resize();
  cy.nodes().positions((node) => positions.get(node.id()));
  cy.viewport(saved.view).userPanningEnabled(!isTouched);
}

list.replaceChildren();
add(first);
if (history.state?.asked) await restore(history.state);
else layOut();
told.textContent = `${entries.size} ${entries.size === 1 ? "node" : "nodes"}. Choose one to read or expand it.`;
canvas.ariaBusy = "false";

cy.on("mouseover", "node", ({ target }) => { highlight(target); canvas.style.cursor = "pointer"; });
cy.on("mouseout", "node", () => { highlight(chosen); canvas.style.cursor = ""; });
cy.on("tap", ({ target }) => choose(target === cy ? null : target));
cy.on("dbltap", "node", ({ target }) => expand(target));
cy.on("tapend", save);
panel.querySelector("button").onclick = () => expand(chosen);

for (const button of document.querySelectorAll("[data-zoom]")) {
  button.onclick = () => {
    const by = button.dataset.zoom, middle = { x: cy.width() / 2, y: cy.height() / 2 };
    if (by === "fit") fit(cy);
    else cy.zoom({ level: cy.zoom() * by, renderedPosition: middle });
    cy.userPanningEnabled(!isTouched || by !== "fit");
    save();
  };
}
let width = canvas.clientWidth;
addEventListener("resize", () => {
  if (width !== canvas.clientWidth) layOut();
  width = canvas.clientWidth;
});
const restyle = () => cy.style(styles());
addEventListener("themechange", restyle);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
