// The list of sections, and tables that sort by the heading that is clicked.

document.querySelectorAll("h2").forEach((heading, index) => {
  heading.id = `section-${index}`;
  const name = heading.textContent.split(/[,:]/)[0];
  document.querySelector("nav").append(element("a", {href: `#${heading.id}`}, name));
});

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const figures = heading.classList.contains("figure");
  const rising = heading.ariaSort ? heading.ariaSort === "descending" : !figures;
  const names = new Intl.Collator("en", {numeric: true});
  const compare = (a, b) =>
    figures
      ? (a.dataset.value ?? -Number.MAX_VALUE) - (b.dataset.value ?? -Number.MAX_VALUE)
      : names.compare(a.textContent, b.textContent);
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = rising ? "ascending" : "descending";
  body.append(
    ...[...body.rows].sort(
      (a, b) => (rising ? 1 : -1) * compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex]),
    ),
  );
}

// A histogram's rows mean nothing in another order.
for (const heading of document.querySelectorAll("table:not([data-key=sizes]) th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", event => event.key === "Enter" && sortBy(heading));
}

for (const row of document.querySelectorAll("[data-key=summary] tbody tr"))
  row.classList.toggle("waiting", /^(Waiting|Stuck|Idle)/.test(row.textContent));
