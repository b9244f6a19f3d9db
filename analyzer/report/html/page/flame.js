// The flame graph. In the address, weight=waiting chooses the waiting caused, and flame= is the
// number of the node that fills the width.

const FLAME_PITCH = 20;

/** @type {(node: FlameNode, root: FlameNode) => Lines} */
function describeFlameNode(node, root) {
  /** @type {(weight: FlameWeight) => string} */
  const amount = weight =>
    `${timeText(1e9 * node[weight])}, ${((100 * node[weight]) / root[weight]).toFixed(1)}% of all`;
  return [
    node.whole || node.name,
    node.time && `takes ${amount("time")}`,
    node.caused && `causes waiting of ${amount("caused")}`,
  ];
}

/** @type {(bar: FlameBar) => HTMLElement} */
function flameButton({node, depth, left, width}) {
  const className = FLAME_LOOKS[node.look][0];
  const button = element("button", {className, value: String(node.number)}, node.name);
  button.style.cssText = `top:${depth * FLAME_PITCH}px;left:${100 * left}%;width:${100 * width}%`;
  if (width < 0.02) button.tabIndex = -1;
  return button;
}

/** @type {(data: FlameData, weight: FlameWeight, tooNarrow: number) => string} */
const noteOnFlame = (data, weight, tooNarrow) =>
  sentences([
    weight === "time"
      ? "A bar is as wide as the time in a function and in those that it calls, which lie below it."
      : "A bar is as wide as the waiting that goes back to a function and to those that it calls.",
    "Click one to widen it.",
    tooNarrow && `Too narrow to draw here: ${countText(tooNarrow)} more.`,
    weight === "time" &&
      data.leftOut &&
      `The page leaves out ${counted(data.leftOut, "short bar")}; callers keep that time.`,
  ]);

withPicture("flame", (figure, /** @type {FlameData} */ data) => {
  const nodes = flameNodesOf(data),
    [root] = nodes;
  if (!root.time) return figure.append(element("p", {}, "No time was sampled."));
  /** @type {HTMLTemplateElement} */
  const parts = partOf(document, "#flame-parts");
  figure.append(parts.content.cloneNode(true));
  const graph = partOf(figure, ".bars");
  partOf(figure, ".legend").append(
    ...FLAME_LOOKS.map(([className, meaning]) => element("span", {className}, meaning)),
  );
  /** @type {FlameWeight} */
  let weight = "time";
  let focus = root;
  /** @type {Set<FlameNode> | undefined} */
  let matched;

  function draw() {
    const {bars, tooNarrow} = flameBarsOf(focus, weight);
    const buttons = bars.map(flameButton);
    bars.forEach(({node}, index) => {
      if (matched) buttons[index].classList.add(matched.has(node) ? "matched" : "unmatched");
    });
    graph.replaceChildren(...buttons);
    graph.style.height = `${(bars[bars.length - 1].depth + 1) * FLAME_PITCH}px`;
    for (const button of figure.querySelectorAll(".controls button"))
      button.setAttribute("aria-pressed", String(button.getAttribute("name") === weight));
    const [name, ...amounts] = describeFlameNode(focus, root).filter(Boolean);
    partOf(figure, "output").textContent = `${name}: ${amounts.join("; ")}`;
    partOf(figure, "figcaption").textContent = noteOnFlame(data, weight, tooNarrow);
  }

  /** @type {(node: FlameNode, chosen: FlameWeight) => void} */
  function show(node, chosen) {
    weight = root[chosen] ? chosen : "time";
    focus = node[weight] ? node : root;
    draw();
  }

  /** @type {(node: FlameNode, chosen: FlameWeight) => void} */
  function step(node, chosen) {
    show(node, chosen);
    remember({flame: String(focus.number || ""), weight: weight === "time" ? "" : "waiting"}, true);
  }

  /** @type {(target: EventTarget | null) => FlameNode | undefined} */
  const nodeOf = target =>
    target instanceof HTMLButtonElement ? nodes[Number(target.value)] : undefined;
  const updateTip = explainOnHover(graph, (x, y) => {
    const box = graph.getBoundingClientRect(),
      node = nodeOf(document.elementFromPoint(box.left + x, box.top + y));
    return node ? describeFlameNode(node, root) : [];
  });
  graph.onclick = event => {
    const node = nodeOf(event.target);
    if (!node) return;
    step(node, weight);
    partOf(graph, `[value="${node.number}"]`).focus({preventScroll: true});
    updateTip();
  };
  partOf(figure, "[name=time]").onclick = () => step(focus, "time");
  partOf(figure, "[name=caused]").onclick = () => step(focus, "caused");
  partOf(figure, "[name=caused]").hidden = !root.caused;
  onAddress(values =>
    show(
      nodes[Number(values.get("flame"))] || root,
      values.get("weight") === "waiting" ? "caused" : "time",
    ),
  );
  onFilter(figure, matches => {
    matched = matches && new Set(nodes.filter(node => matches(`${node.name} ${node.whole}`)));
    draw();
    return matched ? matched.size : 0;
  });
});
