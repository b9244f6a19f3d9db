// The list of sections. On a narrow screen a button opens it.

{
  const list = partOf(document, "#sections"),
    button = partOf(document, "[name=sections]");
  document.querySelectorAll("h2").forEach((heading, index) => {
    heading.id = `section-${index}`;
    const [name] = String(heading.textContent).split(/[,:;]/);
    list.append(element("a", {href: `#${heading.id}`}, name));
  });
  /** @type {(isOpen: boolean) => void} */
  const open = isOpen => button.setAttribute("aria-expanded", String(isOpen));
  button.onclick = () => open(button.getAttribute("aria-expanded") !== "true");
  list.onclick = () => open(false);
}

// Shows a count beside the section that holds a part of the page; 0 takes it away.
/** @type {(counts: Map<Element, number>) => void} */
function showCountsOfSections(counts) {
  for (const link of document.querySelectorAll("#sections a")) {
    const section = partOf(document, String(link.getAttribute("href"))).closest("section");
    let sum = 0;
    for (const [part, count] of counts) sum += part.closest("section") === section ? count : 0;
    if (sum) link.setAttribute("data-count", countText(sum));
    else link.removeAttribute("data-count");
  }
}
