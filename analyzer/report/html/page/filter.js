// The one filter for functions, files and routines. A name matches if it holds every word typed,
// in any case.

/** @type {Map<Element, (matches: Matcher | undefined) => number>} */
const filteredParts = new Map();

// show() gets no matcher if the filter is empty, and returns how many things match.
/** @type {(part: Element, show: (matches: Matcher | undefined) => number) => void} */
const onFilter = (part, show) => void filteredParts.set(part, show);

/** @type {(typed: string) => Matcher | undefined} */
function matcherFor(typed) {
  const words = typed.toLowerCase().match(/\S+/g);
  return words ? names => words.every(word => names.toLowerCase().includes(word)) : undefined;
}

// Once every part has come to onFilter().
addEventListener("DOMContentLoaded", () => {
  /** @type {HTMLInputElement} */
  const field = partOf(document, "#filter");
  const outcome = partOf(document, "#filter-outcome");
  let shown = "";
  function applyFilter() {
    if (field.value === shown) return;
    const matches = matcherFor((shown = field.value));
    const counts = new Map([...filteredParts].map(([part, show]) => [part, show(matches)]));
    const [first] = [...counts].find(([, count]) => count) || [];
    const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
    showCountsOfSections(counts);
    outcome.textContent = matches ? counted(all, "match", "matches") : "";
    field.onkeydown = event => {
      if (event.key === "Enter" && first) first.scrollIntoView({block: "center"});
    };
  }
  field.oninput = () => {
    applyFilter();
    remember({filter: field.value.trim()});
  };
  onAddress(values => {
    field.value = values.get("filter") || "";
    applyFilter();
  });
});
