// Draws what leads to some nodes on their left, and what follows from them on their right, one column a step. It stays
// legible on any export: a node that recurs is drawn again rather than joined by a long edge, and all but a few
// neighbours wait behind a "more" box.
const Drawing = (() => {
  "use strict";
  const SVG = "http://www.w3.org/2000/svg";
  // How many neighbours of a box are shown unasked, by the box's column.
  const USUAL = { to: [8, 2], from: [8] };
  const BATCH_ON_CLICK = 12;
  const MOST_LETTERS = 32;
  const LETTER_WIDTH = 6.9;
  const GAP = 44;
  const SMALLEST_SCALE = 0.8;

  function shape(name, attributes, ...content) {
    const element = document.createElementNS(SVG, name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.append(...content);
    return element;
  }

  // The boxes and the edges between them. `opened` holds the batches asked for by clicking, by side and box.
  function neighbourhood(roots, opened) {
    const boxes = new Map();
    const place = (node, column, parent) => {
      const trail = parent ? [...parent.trail, parent.node] : [];
      const box = { id: `${column} ${node.index}`, node, column, trail, loops: trail.includes(node) };
      boxes.set(box.id, box);
      return box;
    };
    const centre = roots.map((node) => place(node, 0));
    const edges = [];
    for (const [side, step] of [["to", 1], ["from", -1]]) {
      const pending = [...centre];
      const beside = (box, node) => boxes.get(`${box.column + step} ${node.index}`);
      for (const box of pending) {
        const usual = box.loops ? 0 : (USUAL[side][Math.abs(box.column)] ?? 0);
        const wanted = Math.ceil(box.column ? usual : usual / Math.sqrt(roots.length)) + (opened.get(side + box.id) ?? 0);
        // Those that lead further come first.
        const ranked = box.node[side].toSorted((a, b) => Math.sign(b[side].length) - Math.sign(a[side].length));
        // A box for one more would take as much room as the node.
        for (const node of wanted && ranked.length === wanted + 1 ? ranked : ranked.slice(0, wanted)) {
          if (!beside(box, node)) pending.push(place(node, box.column + step, box));
        }
      }
      for (const box of pending) {
        const shown = box.node[side].map((node) => beside(box, node)).filter(Boolean);
        const rest = box.node[side].length - shown.length;
        if (rest && !box.loops) {
          shown.push({ id: side + box.id, side, rest });
          boxes.set(side + box.id, shown.at(-1));
        }
        edges.push(...shown.map((other) => (side === "to" ? [box, other] : [other, box])));
      }
    }
    return { boxes: [...boxes.values()], edges };
  }

  const clipped = (text) => (text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS - 1)}…` : text);

  function captions({ node, loops, rest }) {
    if (!node) return [`+${rest}`];
    const name = loops ? `↺ ${node.name}` : node.name;
    if (node.type === "rule") return [name, `${node.stage} · ${node.table || node.kind}`];
    return node.type === "field" ? [name, node.table] : [name];
  }

  // Gives each box its size and its centre.
  function layOut({ boxes, edges }) {
    const graph = new dagre.graphlib.Graph();
    graph.setGraph({ rankdir: "LR", nodesep: 6, edgesep: 2, ranksep: GAP, marginx: 12, marginy: 12 });
    const widest = new Map();
    for (const box of boxes) {
      const lines = captions(box).map(clipped);
      const width = 20 + LETTER_WIDTH * Math.max(...lines.map((line, row) => line.length * (row ? 0.85 : 1)));
      graph.setNode(box.id, Object.assign(box, { lines, width, height: 11 + 13 * lines.length }));
      widest.set(box.column, Math.max(width, widest.get(box.column) ?? 0));
    }
    // With one width to a column, no edge passes behind a box.
    for (const box of boxes) if (box.node) box.width = widest.get(box.column);
    for (const [from, to] of edges) graph.setEdge(from.id, to.id, {});
    // An unseen parent keeps the roots in one column when nothing else joins them.
    graph.setNode("parent", { width: 0, height: 0 });
    for (const box of boxes) if (box.column === 0) graph.setEdge("parent", box.id, {});
    dagre.layout(graph);
    return graph.graph();
  }

  function edgeShape([from, to]) {
    const [left, right] = [from.x + from.width / 2, to.x - to.width / 2];
    // The bend lies in the gap between columns, which a narrow "more" box does not reach.
    const start = from.node ? left : right - GAP;
    const middle = start + GAP / 2;
    const kind = !from.node || !to.node ? "folded" : from.node.type === "field" ? "reads" : "acts";
    const d = `M${left},${from.y} H${start} C${middle},${from.y} ${middle},${to.y} ${start + GAP - 5},${to.y} H${right}`;
    return shape("path", { class: `edge ${kind}`, d, "marker-end": "url(#head)" });
  }

  function boxShape(box) {
    const { node, lines, x, y, width, height } = box;
    const kinds = node ? [node.type, box.column === 0 && "root", node.flagged && "flagged"] : ["more"];
    const help = node ? captions(box).join("\n") : `Show more of what ${box.side === "to" ? "follows" : "leads here"}`;
    const rx = !node || node.type === "field" ? height / 2 : 4;
    return shape(
      "a",
      { class: ["node", ...kinds.filter(Boolean)].join(" "), href: node?.href ?? location.hash },
      shape("title", {}, help),
      shape("rect", { x: x - width / 2, y: y - height / 2, width, height, rx }),
      ...lines.map((line, row) => shape("text", { class: `row${row}`, x, y: y - height / 2 + 16 + 13 * row }, line)),
    );
  }

  function draw(frame, roots, opened) {
    const { boxes, edges } = neighbourhood(roots, opened);
    const { width, height } = layOut({ boxes, edges });
    const lines = edges.map(edgeShape);
    const shapes = boxes.map((box) => {
      const element = boxShape(box);
      const light = (on) => () => lines.forEach((line, i) => line.classList.toggle("lit", on && edges[i].includes(box)));
      element.addEventListener("mouseenter", light(true));
      element.addEventListener("mouseleave", light(false));
      if (!box.node) {
        element.addEventListener("click", (event) => {
          event.preventDefault();
          draw(frame, roots, opened.set(box.id, (opened.get(box.id) ?? 0) + BATCH_ON_CLICK));
        });
      }
      return element;
    });
    const scale = Math.min(1, Math.max(SMALLEST_SCALE, (frame.clientWidth - 2) / width));
    const head = { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
    frame.replaceChildren(
      shape(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale },
        shape("marker", { ...head, markerUnits: "userSpaceOnUse" }, shape("path", { d: "M0,0L8,4L0,8z" })),
        ...lines,
        ...shapes,
      ),
    );
  }

  return { draw };
})();
