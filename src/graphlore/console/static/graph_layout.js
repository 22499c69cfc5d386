// Places the nodes. A force layout finds the shape, and a grid then gives each label its own room.

const CELL = { width: 124, leastWidth: 104, height: 88 }; // pixels
const SPARE = 1.45; // cells for each node
const MARGIN = 16;
const CANDIDATES = 16; // the nearest free cells, of which a node takes the best
const CROSSING = 200; // pixels that it moves, rather than have an edge run through a node

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function liesOn(point, [from, to]) {
  return point !== from && point !== to && distance(from, point) + distance(point, to) - distance(from, to) < 9;
}

// The height at which this many nodes can be read at their full size.
export function heightFor(count, width) {
  return Math.ceil((count * SPARE) / columnsIn(width)) * CELL.height + 2 * MARGIN;
}

function columnsIn(width) {
  return Math.max(3, Math.floor(width / CELL.width));
}

export function arrange(cy) {
  cy.layout({
    name: "fcose", quality: "proof", animate: false, randomize: false, fit: false,
    nodeRepulsion: () => 120000, edgeElasticity: () => 0.35, idealEdgeLength: () => 130,
  }).run();
  snapToGrid(cy);
}

function snapToGrid(cy) {
  const nodes = cy.nodes();
  const scale = Math.sqrt(Math.max(1, heightFor(nodes.length, cy.width()) / cy.height()));
  const width = Math.max(cy.width() * scale, 3 * CELL.leastWidth), height = cy.height() * scale - 2 * MARGIN;
  const columns = columnsIn(width), rows = Math.max(Math.floor(height / CELL.height), Math.ceil(nodes.length / columns));
  // Every other column is lower and the rows are shifted, so that fewer edges run along each other.
  const free = new Set(Array.from({ length: columns * rows }, (_, cell) => ({
    x: ((cell % columns) + 0.4 + 0.1 * (Math.floor(cell / columns) % 3)) * (width / columns),
    y: (Math.floor(cell / columns) + 0.15 + 0.4 * ((cell % columns) % 2)) * (height / rows),
  })));
  const along = (axis, length) => {
    const all = nodes.map((node) => node.position(axis)), least = Math.min(...all), span = Math.max(...all) - least;
    return (node) => length * (span < 1 ? 0.5 : 0.08 + (0.84 * (node.position(axis) - least)) / span);
  };
  const x = along("x", width), y = along("y", height);
  const placed = new Map(), lines = [];
  for (const node of nodes.sort((a, b) => b.degree() - a.degree())) {
    const wanted = { x: x(node), y: y(node) };
    const ends = node.neighborhood("node").map((other) => placed.get(other.id())).filter(Boolean);
    const crossings = (cell) =>
      lines.filter((line) => liesOn(cell, line)).length +
      ends.filter((end) => [...placed.values()].some((other) => liesOn(other, [cell, end]))).length;
    const near = [...free].sort((a, b) => distance(a, wanted) - distance(b, wanted)).slice(0, CANDIDATES);
    const costs = near.map((cell) => distance(cell, wanted) + CROSSING * crossings(cell));
    const best = near[costs.indexOf(Math.min(...costs))];
    free.delete(best);
    placed.set(node.id(), best);
    lines.push(...ends.map((end) => [best, end]));
    node.position({ ...best });
  }
  fit(cy);
}

export function fit(cy) {
  cy.fit(undefined, 6);
  if (cy.zoom() > 1) cy.zoom(1).center();
}
