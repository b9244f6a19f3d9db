// Which of a table's rows are shown, and in what order.

const nameOrder = new Intl.Collator("en", {numeric: true});

// Empty cells come last either way, and ties keep their order.
/** @type {(rows: Row[], sorting: Sorting) => Row[]} */
function sortedRows(rows, {column, isFigure, rises}) {
  const keyed = rows.map(row => {
    const cell = row.cells[column];
    return {row, key: (isFigure ? cell.dataset.value : cell.textContent) || ""};
  });
  /** @type {(a: string, b: string) => number} */
  const compare = (a, b) => (isFigure ? Number(a) - Number(b) : nameOrder.compare(a, b));
  keyed.sort((a, b) => Number(!a.key) - Number(!b.key) || (rises ? 1 : -1) * compare(a.key, b.key));
  return keyed.map(({row}) => row);
}

// With the names in full. A histogram names its routine only in its first row.
/** @type {(rows: Row[], isHistogram: boolean) => string[]} */
function namesOfRows(rows, isHistogram) {
  let previous = "";
  return rows.map(row => {
    const cells = [...row.querySelectorAll("td:not([data-value], .trend)")];
    const names = cells.flatMap(cell => [...cell.childNodes].map(node => node.textContent));
    return (previous = names.join(" ").trim() || (isHistogram ? previous : ""));
  });
}

// In a tree, a match keeps the rows above and under it, without which it says little.
/** @type {(rows: Row[], matched: boolean[]) => boolean[]} */
function withRelatives(rows, matched) {
  const kept = [...matched];
  /** @type {number[]} */
  const path = [];
  rows.forEach((row, index) => {
    path.length = Number(row.dataset.depth || 0);
    if (matched[index]) for (const above of path) kept[above] = true;
    else kept[index] = path.some(above => matched[above]);
    path.push(index);
  });
  return kept;
}

// Returns how many match.
/** @type {(rows: Row[], isHistogram: boolean, matches: Matcher | undefined) => number} */
function filterRows(rows, isHistogram, matches) {
  const matched = namesOfRows(rows, isHistogram).map(names => !matches || matches(names));
  withRelatives(rows, matched).forEach((isKept, index) => {
    rows[index].classList.toggle("filtered-out", !isKept);
    rows[index].classList.toggle("relative", isKept && !matched[index]);
  });
  return matches ? matched.filter(Boolean).length : 0;
}
