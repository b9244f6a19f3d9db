// The shapes that the scripts share, for tsc; this file is not in the page.

// As pictures.c writes them.

interface GroupedData {
  ranks: number;
  group: number; // neighbouring ranks in each
  values: number[];
}

type Context = CanvasRenderingContext2D;
type Lines = (string | false | 0 | undefined)[]; // of which only the texts are shown
