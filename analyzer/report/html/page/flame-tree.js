// The flame graph's tree, and where each node's bar lies.

// As enum look in flame.c.
const FLAME_LOOKS = [
  ["application", "the application"],
  ["library", "a library"],
  ["in-mpi", "MPI"],
  ["waiting", "waiting in MPI"],
  ["other", "no function"],
];
const NARROWEST_FLAME_BAR = 0.001; // of the width

// Returns the nodes by their number. The first is a root above all others.
/** @type {(data: FlameData) => FlameNode[]} */
function flameNodesOf(data) {
  /** @type {FlameNode[]} */
  const nodes = [
    {number: 0, name: "all", whole: "", look: 4, time: data.time, caused: 0, children: []},
  ];
  for (const [above, name, whole, look, time, caused] of data.nodes) {
    const parent = nodes[above + 1];
    const node = {number: nodes.length, parent, name, whole, look, time, caused, children: []};
    parent.children.push(node);
    nodes.push(node);
    if (above < 0) parent.caused += caused;
  }
  return nodes;
}

/** @type {(node: FlameNode) => FlameNode[]} */
function callersOf(node) {
  const callers = [];
  for (let above = node.parent; above; above = above.parent) callers.unshift(above);
  return callers;
}

// The focus and its callers fill the width, and its callees lie below it, the widest first.
/** @type {(focus: FlameNode, weight: FlameWeight) => {bars: FlameBar[], tooNarrow: number}} */
function flameBarsOf(focus, weight) {
  const path = [...callersOf(focus), focus];
  const bars = path.map((node, depth) => ({node, depth, left: 0, width: 1}));
  let tooNarrow = 0;
  for (let index = bars.length - 1; index < bars.length; index++) {
    const {node: parent, depth} = bars[index];
    let {left} = bars[index];
    for (const node of [...parent.children].sort((a, b) => b[weight] - a[weight])) {
      const width = node[weight] / focus[weight];
      if (width >= NARROWEST_FLAME_BAR) bars.push({node, depth: depth + 1, left, width});
      else if (width > 0) tooNarrow++;
      left += width;
    }
  }
  return {bars, tooNarrow};
}
