// The shapes that the scripts share, for tsc; this file is not in the page.

// As pictures.c writes them.

interface GroupedData {
  ranks: number;
  group: number; // neighbouring ranks in each
  values: number[];
}

// As flame.c writes it. Times are seconds.

interface FlameData {
  nodes: [parent: number, name: string, whole: string, look: number, time: number, caused: number][];
  time: number;
  leftOut: number;
}

interface FlameNode {
  number: number;
  parent?: FlameNode;
  children: FlameNode[];
  name: string;
  whole: string; // if the name is shortened
  look: number;
  time: number;
  caused: number;
}

type FlameWeight = "time" | "caused";
type FlameBar = {node: FlameNode; depth: number; left: number; width: number};

type Row = HTMLTableRowElement;
type Sorting = {column: number; isFigure: boolean; rises: boolean};
type Matcher = (names: string) => boolean;

type Context = CanvasRenderingContext2D;
type Lines = (string | false | 0 | undefined)[]; // of which only the texts are shown
