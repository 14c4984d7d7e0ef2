// Draws the neighbourhood of some nodes, left to right. It stays legible by showing a few neighbours of each node,
// and a "more" box for the rest.
const Drawing = (() => {
  "use strict";
  const SVG = "http://www.w3.org/2000/svg";
  const FIRST_BATCH = 8;
  const LATER_BATCH = 3;
  const BATCH_ON_CLICK = 12;
  const MOST_BOXES = 45;
  const MOST_LETTERS = 30;
  const LETTER_WIDTH = 6.9;
  const SMALLEST_SCALE = 0.8;

  function shape(name, attributes, ...content) {
    const element = document.createElementNS(SVG, name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.append(...content);
    return element;
  }

  // Which nodes to show, and which of their neighbours are left out. `opened` holds the batches asked for by clicking.
  function neighbourhood(roots, opened) {
    const shown = new Set(roots);
    const sides = roots.flatMap((node) => ["to", "from"].map((side) => ({ node, side, depth: 0 })));
    for (const { node, side, depth } of sides) {
      const usual = depth === 0 ? Math.ceil(FIRST_BATCH / Math.sqrt(roots.length)) : LATER_BATCH;
      const automatic = depth < (side === "to" ? 2 : 1) && shown.size < MOST_BOXES ? usual : 0;
      const fresh = node[side].filter((other) => !shown.has(other));
      // The rules that do something further come first.
      fresh.sort((a, b) => Math.sign(b[side].length) - Math.sign(a[side].length));
      const wanted = automatic + (opened.get(side + node.key) || 0);
      // A "1 more" box would take as much room as the node.
      for (const other of fresh.slice(0, wanted && wanted + 1 === fresh.length ? fresh.length : wanted)) {
        shown.add(other);
        sides.push({ node: other, side, depth: depth + 1 });
      }
    }
    const hidden = sides.map((each) => ({ ...each, count: each.node[each.side].filter((n) => !shown.has(n)).length }));
    return { shown, hidden: hidden.filter((each) => each.count) };
  }

  const clipped = (text) => (text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS - 1)}…` : text);

  function captions(node) {
    if (node.type === "rule") return [node.name, `${node.stage} · ${node.table || node.kind}`];
    return node.type === "field" ? [node.name, node.table] : [node.name];
  }

  function layOut({ shown, hidden }) {
    const graph = new dagre.graphlib.Graph();
    graph.setGraph({ rankdir: "LR", nodesep: 8, edgesep: 4, ranksep: 36, marginx: 12, marginy: 12 });
    const id = (node) => `node ${node.index}`;
    for (const node of shown) {
      const lines = captions(node).map(clipped);
      const width = 20 + LETTER_WIDTH * Math.max(...lines.map((line, row) => line.length * (row ? 0.85 : 1)));
      graph.setNode(id(node), { node, lines, width, height: 12 + 14 * lines.length });
    }
    for (const node of shown) {
      for (const other of node.to.filter((each) => shown.has(each))) {
        graph.setEdge(id(node), id(other), { kind: node.type === "field" ? "reads" : "acts" });
      }
    }
    for (const more of hidden) {
      const name = `${more.side} ${more.node.index}`;
      const lines = [`+${more.count}`];
      graph.setNode(name, { more, lines, width: 22 + LETTER_WIDTH * lines[0].length, height: 24 });
      graph.setEdge(...(more.side === "to" ? [id(more.node), name] : [name, id(more.node)]), { kind: "folded" });
    }
    dagre.layout(graph);
    return graph;
  }

  // A smooth line that is drawn toward each bend and ends at the last point.
  function curve([first, ...rest]) {
    const last = rest.pop();
    const bends = rest.map((point, i) => {
      const next = rest[i + 1];
      const end = next ? { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 } : last;
      return `Q${point.x},${point.y} ${end.x},${end.y}`;
    });
    return `M${first.x},${first.y} ${bends.join(" ") || `L${last.x},${last.y}`}`;
  }

  function box({ node, more, lines, x, y, width, height }, roots, open) {
    const kind = more ? "more" : `${node.type}${roots.includes(node) ? " root" : ""}${node.findings?.length ? " flagged" : ""}`;
    const round = more || node.type === "field" ? height / 2 : 4;
    const element = shape(
      "a",
      { class: `node ${kind}`, href: more ? location.hash : node.href },
      shape("title", {}, more ? `Show more of what ${more.side === "to" ? "follows" : "leads here"}` : captions(node).join("\n")),
      shape("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: round }),
      ...lines.map((line, row) => shape("text", { class: `row${row}`, x, y: y - height / 2 + 17 + 13 * row }, line)),
    );
    if (more) element.addEventListener("click", (event) => (event.preventDefault(), open(more)));
    return element;
  }

  function draw(frame, roots, opened = new Map()) {
    const graph = layOut(neighbourhood(roots, opened));
    const open = ({ node, side }) => {
      opened.set(side + node.key, (opened.get(side + node.key) || 0) + BATCH_ON_CLICK);
      draw(frame, roots, opened);
    };
    const { width, height } = graph.graph();
    const scale = Math.min(1, Math.max(SMALLEST_SCALE, (frame.clientWidth - 2) / width));
    const head = { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" };
    const edges = graph.edges().map((ends) => {
      const { kind, points } = graph.edge(ends);
      return { ends, line: shape("path", { class: `edge ${kind}`, d: curve(points), "marker-end": "url(#head)" }) };
    });
    const boxes = graph.nodes().map((name) => {
      const element = box(graph.node(name), roots, open);
      const own = edges.filter(({ ends }) => ends.v === name || ends.w === name);
      const light = (on) => () => own.forEach(({ line }) => line.classList.toggle("lit", on));
      element.addEventListener("mouseenter", light(true));
      element.addEventListener("mouseleave", light(false));
      return element;
    });
    frame.replaceChildren(
      shape(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale },
        shape("marker", { ...head, markerUnits: "userSpaceOnUse" }, shape("path", { d: "M0,0L8,4L0,8z" })),
        ...edges.map(({ line }) => line),
        ...boxes,
      ),
    );
  }

  return { draw };
})();
