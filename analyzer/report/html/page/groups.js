// What the matrix and the chart of waits share. Both come with neighbouring ranks in groups.

/** @type {(data: GroupedData) => number} */
const groupCount = data => Math.ceil(data.ranks / data.group);

/** @type {(data: GroupedData, index: number) => string} */
const groupName = (data, index) =>
  ranksText(index * data.group, Math.min((index + 1) * data.group, data.ranks) - 1);

/** @type {(data: GroupedData, unit: string) => string} */
const noteOnGroups = (data, unit) =>
  data.group > 1 ? `Aggregated: each ${unit} sums ${data.group} neighbouring ranks.` : "";

// Joins groups until there are at most `most`. The values are pairs, along one axis or two.
/** @type {(data: GroupedData, most: number, axes: number) => GroupedData} */
function regrouped(data, most, axes) {
  const count = groupCount(data),
    factor = Math.ceil(count / Math.max(1, Math.floor(most))),
    fewer = Math.ceil(count / factor);
  const values = new Array(2 * fewer ** axes).fill(0);
  data.values.forEach((value, index) => {
    const [row, column] = [Math.floor((index >> 1) / count), (index >> 1) % count];
    const joined = Math.floor(row / factor) * fewer + Math.floor(column / factor);
    values[2 * joined + (index % 2)] += value;
  });
  return {ranks: data.ranks, group: data.group * factor, values};
}

/** @type {(figure: HTMLElement, label: string) => [HTMLCanvasElement, HTMLElement]} */
function addCanvasAndCaption(figure, label) {
  const canvas = element("canvas", {ariaLabel: label}),
    caption = element("figcaption", {className: "note"});
  canvas.setAttribute("role", "img");
  figure.append(canvas, caption);
  return [canvas, caption];
}
