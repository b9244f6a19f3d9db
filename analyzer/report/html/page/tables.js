// Tables that fold, follow the filter, and sort by the heading that is clicked. In the address,
// sort-ranks=-3 is the third column of that table, falling, and open-ranks=1 unfolds it.

const FOLDED_ROWS = 12;

/** @type {(part: Element, isHidden: boolean) => void} */
function hideUntilFound(part, isHidden) {
  if (!isHidden) part.removeAttribute("hidden");
  else if (!part.hasAttribute("hidden")) part.setAttribute("hidden", "until-found");
}

class TableView {
  /**
   * @param {HTMLTableElement} table
   * @param {string} name
   */
  constructor(table, name) {
    this.table = table;
    this.name = name;
    this.box = /** @type {HTMLElement} */ (table.parentElement);
    this.rows = [...table.tBodies[0].rows];
    // The rows of a histogram or a tree mean nothing in another order.
    const keepsOrder =
      name === "sizes" ||
      this.rows.some(row => row.dataset.depth || String(row.textContent).startsWith("  "));
    this.headings = keepsOrder ? [] : [...table.querySelectorAll("th")];
    this.sort = 0;
    this.isOpen = false;
    /** @type {number | undefined} */
    this.matchCount = undefined;
    this.button = element("button", {className: "more"});
    this.status = element("p", {className: "note status"});
    this.box.after(this.button, this.status);
    this.listen();
    this.box.classList.add("ready");
  }

  listen() {
    this.button.onclick = () => this.toggle();
    // The browser's find is about to show a row below the fold.
    this.table.addEventListener("beforematch", ({target}) => {
      if (target instanceof HTMLTableRowElement && !this.isOpen) this.toggle();
    });
    for (const heading of this.headings.filter(each => each.textContent)) {
      heading.tabIndex = 0;
      heading.onclick = () => {
        const column = heading.cellIndex + 1,
          first = heading.matches(".figure") ? -column : column;
        this.sortBy(this.sort === first ? -first : this.sort === -first ? 0 : first);
        remember({[`sort-${this.name}`]: String(this.sort || "")});
      };
      heading.onkeydown = event => event.key === "Enter" && heading.click();
    }
    onAddress(values => {
      this.isOpen = values.has(`open-${this.name}`);
      const sort = Number(values.get(`sort-${this.name}`));
      this.sortBy(this.headings[Math.abs(sort) - 1] ? sort : 0);
    });
    if (this.table.hasAttribute("data-code"))
      onFilter(this.box, matches => {
        const count = filterRows(this.rows, this.name === "sizes", matches);
        this.matchCount = matches && count;
        this.update();
        return count;
      });
  }

  // Folding keeps the button under the pointer.
  toggle() {
    const {top} = this.button.getBoundingClientRect();
    this.isOpen = !this.isOpen;
    this.update();
    if (!this.isOpen) scrollBy(0, this.button.getBoundingClientRect().top - top);
    remember({[`open-${this.name}`]: this.isOpen ? "1" : ""});
  }

  /** @returns {Sorting | undefined} */
  get sorting() {
    const column = Math.abs(this.sort) - 1,
      heading = this.headings[column];
    return heading && {column, isFigure: heading.matches(".figure"), rises: this.sort > 0};
  }

  /** @param {number} sort a column counted from 1, negative if it falls; 0 for the first order */
  sortBy(sort) {
    if (sort !== this.sort) {
      this.sort = sort;
      const {sorting} = this;
      for (const heading of this.headings) heading.removeAttribute("aria-sort");
      if (sorting)
        this.headings[sorting.column].setAttribute(
          "aria-sort",
          sorting.rises ? "ascending" : "descending",
        );
      this.table.tBodies[0].append(...(sorting ? sortedRows(this.rows, sorting) : this.rows));
    }
    this.update();
  }

  // How many of the first rows are those that the whole table has there.
  get trueRows() {
    const {leftOut, unbroken, extremes} = this.table.dataset,
      {sorting} = this;
    if (!leftOut) return this.rows.length;
    if (!sorting) return Number(unbroken || this.rows.length);
    return sorting.isFigure ? Number(extremes || 0) : 0;
  }

  update() {
    const rows = [...this.table.tBodies[0].rows],
      {trueRows, matchCount} = this;
    const passes = (/** @type {Row} */ row) => !row.classList.contains("filtered-out");
    const passed = rows.filter(passes),
      isLong = passed.length > FOLDED_ROWS + 3;
    const folded = new Set(isLong && !this.isOpen ? passed.slice(FOLDED_ROWS) : []),
      afterGap = rows.slice(trueRows).find(passes);
    for (const row of rows) {
      hideUntilFound(row, folded.has(row));
      row.classList.toggle("after-gap", row === afterGap);
    }
    this.box.hidden = !passed.length;
    this.button.hidden = !isLong;
    this.button.textContent = folded.size
      ? `Show ${countText(folded.size)} more rows`
      : "Show fewer rows";
    this.status.textContent = sentences([
      matchCount !== undefined &&
        `The filter matches ${countText(matchCount)} of ${counted(rows.length, "row")}.`,
      matchCount !== undefined && this.table.dataset.leftOut && "It cannot see the rows left out.",
      !trueRows && "Only the rows on this page are sorted, so the first may not be the true ones.",
    ]);
  }
}

document
  .querySelectorAll("table")
  .forEach((table, index) => new TableView(table, table.dataset.key || String(index)));

{
  const button = partOf(document, "[name=names]");
  /** @type {(inFull: boolean) => void} */
  const showNames = inFull => {
    if (button.getAttribute("aria-pressed") === String(inFull)) return;
    button.setAttribute("aria-pressed", String(inFull));
    for (const names of document.querySelectorAll("td small")) hideUntilFound(names, !inFull);
  };
  button.onclick = () => {
    const inFull = button.getAttribute("aria-pressed") !== "true";
    showNames(inFull);
    remember({names: inFull ? "full" : ""});
  };
  onAddress(values => showNames(values.get("names") === "full"));
}
