// Drawing an oncoplot as SVG, at any width.

import { address, el, svg } from "dom";
import { percent, whole } from "format";

const [INK, SOFT, GREY, PALE, LINK] = ["#1f2933", "#52606d", "#9aa5b1", "#e9ecef", "#00629b"];
const FONT = 'Helvetica, Arial, "Liberation Sans", sans-serif';
const [ROW, TRACK, BURDEN, LINE, SIZE] = [17, 14, 36, 17, 11.5];
const [WIDEST_COLUMN, SHARE] = [22, 38];
/** Of more tumours than this, evenly spaced ones are drawn: a pixel then holds ten already. */
export const MOST_COLUMNS = 7500;
/** The opacity of a mutation that is no likely driver. */
const FAINT = 0.3;
const END = { "text-anchor": "end" };

const pen = el("canvas", {}).getContext("2d");

function widthOf(words, bold = false) {
  pen.font = `${bold ? "bold " : ""}${SIZE}px ${FONT}`;
  return pen.measureText(words).width;
}

function cut(words, room, bold) {
  let length = words.length;
  const shown = () => (length < words.length ? `${words.slice(0, length)}…` : words);
  while (length > 1 && widthOf(shown(), bold) > room) length--;
  return shown();
}

const text = (words, x, y, more = {}) => svg("text", { x, y: y + 4, ...more }, words);
const box = (x, y, width, height, fill, more = {}) => svg("rect", { x, y, width, height, fill, ...more });
const dash = (x, y, width) => box(x, y - 0.5, width, 1, GREY);

/** Items that run on like words. Each has a `width`, and `draw`s itself at a place. Gives the marks, and their bottom. */
function flow(items, left, right, top) {
  let [x, y] = [left, top + LINE / 2];
  const marks = items.flatMap((item) => {
    if (x > left && x + item.width > right) [x, y] = [left, y + LINE];
    x += item.width;
    return item.draw(x - item.width, y);
  });
  return [marks, y + LINE / 2];
}

/** An entry of the key, whose `swatch` is a colour or draws itself. */
function entry(words, swatch, room) {
  const shown = cut(words, room - 16);
  const mark = typeof swatch === "string" ? (x, y) => box(x, y - 5, 10, 10, swatch) : swatch;
  return { width: widthOf(shown) + 27, draw: (x, y) => [mark(x, y), text(shown, x + 14, y, { fill: SOFT })] };
}

function keyOf({ rows, tracks, kinds }, left, right, top) {
  const cells = rows.flatMap((row) => [...row.cells.values()]);
  const present = new Set(cells.flatMap((cell) => [cell.mutation, cell.event]));
  const entries = Object.entries(kinds).filter(([kind]) => present.has(kind));
  if (cells.some((cell) => cell.mutation && !cell.likely)) {
    entries.push(["paler: not a likely driver", (x, y) => box(x, y - 5, 10, 10, kinds.missense, { opacity: FAINT })]);
  }
  if (rows.some((row) => row.assayed.includes(false))) {
    entries.push(["not altered", PALE], ["not assayed", (x, y) => dash(x, y, 10)]);
  }
  const room = right - left;
  const name = (words) => ({ width: widthOf(words, true) + 8, draw: (x, y) => text(words, x, y, { "font-weight": 700 }) });
  const lines = [
    entries.map((own) => entry(...own, room)),
    ...tracks.map((track) => [name(cut(track.words, room, true)), ...track.key.map((own) => entry(...own, room))]),
  ];
  const marks = [];
  for (const line of lines) {
    const [drawn, bottom] = flow(line, left, right, top);
    marks.push(...drawn);
    top = bottom;
  }
  return [marks, top];
}

/** A caption within the picture, for a saved file. */
function titleOf([title, about], width) {
  const words = about.split(" ").map((word) => ({
    width: widthOf(`${word} `),
    draw: (x, y) => text(word, x, y, { fill: SOFT }),
  }));
  const [marks, bottom] = flow(words, 4, width, LINE + 4);
  return [[text(title, 4, LINE / 2 + 2, { "font-weight": 700, "font-size": 13 }), ...marks], bottom + 8];
}

function rowLabel(row, left, y) {
  const bold = row.level === "strong";
  const tag = row.new ? 26 : 0;
  const shown = cut(row.words, left - 7 - tag, bold);
  const style = { ...END, "font-weight": bold ? 700 : 400, "font-style": row.level === "marginal" ? "italic" : "normal" };
  const label = text(shown, left - 6, y, { ...style, fill: row.genes.length === 1 ? LINK : INK });
  const marks = [row.genes.length === 1 ? svg("a", { href: address("gene", row.genes[0]) }, label) : label];
  const before = left - 10 - widthOf(shown, bold);
  return row.new ? [...marks, text("new", before, y, { ...END, fill: "#a84300", "font-size": 10.5 })] : marks;
}

/**
 * The `picture` of a model's `rows`, `tracks` and `order`; `at`, which gives the column and line under a point; and
 * `place`, which gives a cell's rectangle. The lines are the burden, the rows and the tracks.
 */
export function drawGrid(model, width, caption = null) {
  const { rows, tracks, order, tumours, kinds } = model;
  const narrow = width < 520;
  const labels = [...rows, ...tracks].map((row) => widthOf(row.words, true) + (row.new ? 26 : 0));
  const left = Math.min(Math.max(66, ...labels) + 8, narrow ? 0.33 * width : 190);
  // Where events add to a gene's mutations, both shares are given if there is room.
  const twoShares = !narrow && rows.some((row) => row.isGene && row.cells.size > row.mutated);
  const [shares, bar] = [twoShares ? 2 * SHARE + 8 : SHARE, narrow || twoShares ? 0 : 50];
  const step = Math.min(WIDEST_COLUMN, (width - left - shares - 6 - bar) / order.length);
  const [right, gap] = [left + step * order.length, step >= 4 ? 1 : 0];
  const [marks, top] = caption ? titleOf(caption, width) : [[], 4];

  /** One path for each colour of a line of cells. Neighbours of a colour are joined, which leaves no seams. */
  function paint(y, height, colourOf, more = {}) {
    const [paths, colours] = [new Map(), order.map(colourOf)];
    for (let start = 0, end; start < order.length; start = end) {
      for (end = start + 1; !gap && end < order.length && colours[end] === colours[start]; ) end++;
      const [x, length] = [(left + start * step).toFixed(2), Math.max((end - start) * step - gap, 0.5).toFixed(2)];
      if (colours[start]) paths.set(colours[start], `${paths.get(colours[start]) ?? ""}M${x} ${y}h${length}v${height}h-${length}z`);
    }
    for (const [fill, d] of paths) marks.push(svg("path", { d, fill, ...more }));
  }

  const most = tumours.burden.reduce((a, b) => Math.max(a, b), 1);
  const height = (burden) => ((BURDEN * Math.log1p(burden)) / Math.log1p(most)).toFixed(1);
  const column = (tumour, n) => {
    const [x, own] = [(left + n * step).toFixed(2), (step - gap).toFixed(2)];
    return `M${x} ${top + BURDEN}v-${height(tumours.burden[tumour])}h${own}V${top + BURDEN}z`;
  };
  marks.push(
    svg("path", { d: order.map(column).join(""), fill: GREY }),
    text("Mutations", left - 6, top + BURDEN - 19, { ...END, fill: SOFT }),
    text("(log scale)", left - 6, top + BURDEN - 6, { ...END, fill: SOFT }),
    text(whole(most), right + 5, top + 2, { fill: SOFT }),
  );
  const heading = (words, x) => text(words, x, top + BURDEN - 4, { ...END, fill: SOFT, "font-size": 10.5 });
  if (twoShares) marks.push(heading("mutated", right + SHARE + 4), heading("altered", right + shares));
  const lines = [[top, BURDEN]];
  const hasEvents = rows.some((row) => [...row.cells.values()].some((cell) => cell.event));
  const largest = Math.max(...rows.map((row) => row.share), 1e-9);
  let y = top + BURDEN + 5;
  for (const row of rows) {
    const inset = hasEvents ? 4 : 1;
    const mutation = (likely) => (tumour) => {
      const cell = row.cells.get(tumour);
      return cell?.mutation && Boolean(cell.likely) === likely && kinds[cell.mutation];
    };
    paint(y + ROW / 2 - 0.5, 1, (tumour) => !row.assayed[tumour] && GREY);
    paint(y + 1, ROW - 2, (tumour) => row.assayed[tumour] && (kinds[row.cells.get(tumour)?.event] ?? PALE));
    paint(y + inset, ROW - 2 * inset, mutation(true));
    paint(y + inset, ROW - 2 * inset, mutation(false), { opacity: FAINT });
    const share = (count, of, x) => text(of ? percent(count / of) : "–", x, y + ROW / 2, { ...END, class: "share" });
    const own = twoShares && row.isGene ? [share(row.mutated, row.sequenced, right + SHARE + 4)] : [];
    marks.push(svg("g", { class: "row" }, ...rowLabel(row, left, y + ROW / 2), ...own, share(row.cells.size, row.of, right + shares)));
    if (bar) marks.push(box(right + SHARE + 6, y + 4, (bar * row.share) / largest, ROW - 8, GREY));
    lines.push([y, ROW]);
    y += ROW;
  }
  y += 5;
  for (const track of tracks) {
    paint(y + 2, TRACK - 4, (tumour) => track.values[tumour] !== null && track.colour(track.values[tumour]), { class: "track" });
    marks.push(text(cut(track.words, left - 7), left - 6, y + TRACK / 2, { ...END, fill: SOFT }));
    lines.push([y, TRACK]);
    y += TRACK;
  }
  if (step === WIDEST_COLUMN && order.length < 10) {
    const names = order.map((tumour) => cut(tumours.sample[tumour], 190));
    names.forEach((name, n) => {
      const transform = `translate(${left + (n + 0.5) * step} ${y + 4}) rotate(-90)`;
      marks.push(svg("a", { href: address("tumour", tumours.sample[order[n]]) }, text(name, 0, 0, { transform, ...END, fill: LINK })));
    });
    y += 4 + Math.max(...names.map((name) => widthOf(name)));
  }
  const [key, bottom] = keyOf(model, narrow ? 0 : left, width, y + 7);
  const size = { width, height: bottom + 2, viewBox: `0 0 ${width} ${bottom + 2}` };
  const look = { "font-family": FONT, "font-size": SIZE, fill: INK };
  return {
    picture: svg("svg", { ...size, ...look }, box(0, 0, width, bottom + 2, "#fff"), ...marks, ...key),
    at: (x, y) => [Math.floor((x - left) / step), lines.findIndex(([top, height]) => y >= top && y < top + height)],
    place: (column, line) => ({ x: left + column * step, y: lines[line][0], width: step, height: lines[line][1] }),
  };
}
