// The oncoplot in the page: its caption, the choice of genes and order, and pointing at a cell.

import { rowsOf, trackOf, waterfall } from "cells";
import { caption } from "charts";
import { events } from "cohort";
import { item } from "data";
import { address, button, el, saveButtons, svg } from "dom";
import { counted, percent, whole } from "format";
import { drawGrid, MOST_COLUMNS } from "grid";
import { featureIndex, geneIndex } from "names";
import { fitted } from "paper";
import { go, remembered } from "place";

const SAVED_WIDTH = 900;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], PageUp: [-25, 0], PageDown: [25, 0] };

async function modelOf({ genes, sort, added }, opening) {
  const [cohort, tumours] = [await item("cohort"), await item("tumours")];
  const rows = await rowsOf(genes ?? opening.rows);
  const drivers = new Map(cohort.drivers);
  for (const row of rows) Object.assign(row, drivers.get(row.name));
  rows.sort((a, b) => b.share - a.share);
  const tracks = [];
  for (const name of new Set([...cohort.tracks, ...added])) tracks.push(await trackOf(name, 3 * tracks.length));
  const by = sort === "burden" ? sort : tracks.find((track) => `track ${track.name}` === sort);
  const stride = Math.ceil(tumours.sample.length / MOST_COLUMNS);
  const order = waterfall(rows, tumours, by).filter((_, n) => n % stride === 0);
  return { rows, tracks, order, tumours, kinds: cohort.colours.kinds, title: genes ? "Chosen genes" : opening.title };
}

function about({ rows, order, tumours }) {
  const all = tumours.sample.length;
  const hit = new Set(rows.flatMap((row) => [...row.cells.keys()])).size;
  const withEvents = rows.some((row) => row.isGene && row.cells.size > row.mutated);
  return [
    `A column is a tumour; ${whole(hit)} of ${whole(all)} (${percent(hit / all)}) have one of these alterations.`,
    `Percentages are of the tumours assayed${withEvents ? "; an altered gene is mutated, amplified, deleted or fused" : ""}.`,
    order.length < all ? `${whole(order.length)} evenly spaced tumours are drawn.` : "",
  ].join(" ").trim();
}

/** What is said of a cell: the tumour, what it has there, and the row's total. */
function describe({ rows, tracks, order, tumours }, column, line) {
  const [tumour, row, track] = [order[column], rows[line - 1], tracks[line - 1 - rows.length]];
  const name = tumours.sample[tumour];
  if (track) return [name, `${track.words}: ${track.values[tumour] ?? "unknown"}`];
  if (!row) return [name, counted(tumours.burden[tumour], "coding mutation")];
  const has = row.cells.get(tumour)?.changes.join(", ") ?? (row.assayed[tumour] ? "not altered" : "not assayed");
  const mutated = row.isGene && row.mutated < row.cells.size ? `, and mutated in ${whole(row.mutated)}` : "";
  return [name, `${row.words}: ${has}`, `Altered in ${whole(row.cells.size)} of ${counted(row.of, "tumour")}${mutated}`];
}

/** Let the pointer and the arrow keys pick a cell, and a click or Enter open its tumour. */
function pointable(holder, tip, model, { picture, at, place }) {
  const cursor = svg("rect", { class: "cursor", visibility: "hidden" });
  const lines = 1 + model.rows.length + model.tracks.length;
  let [column, line] = [0, 1];
  picture.append(cursor);

  function point([x, y] = [-1, -1]) {
    tip.hidden = x < 0 || x >= model.order.length || y < 0 || y >= lines;
    cursor.setAttribute("visibility", tip.hidden ? "hidden" : "visible");
    if (tip.hidden) return;
    [column, line] = [x, y];
    const cell = place(column, line);
    for (const [name, value] of Object.entries(cell)) cursor.setAttribute(name, value);
    const [name, ...rest] = describe(model, column, line);
    tip.replaceChildren(el("b", {}, name), ...rest.map((words) => el("span", {}, words)));
    tip.style.left = `${Math.max(0, Math.min(cell.x + 12, holder.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${cell.y + cell.height + 6}px`;
  }

  function under(event) {
    const { left, top } = picture.getBoundingClientRect();
    return at(event.clientX - left, event.clientY - top);
  }

  const open = () => go(address("tumour", model.tumours.sample[model.order[column]]));
  const within = (value, count) => Math.max(0, Math.min(count - 1, value));
  picture.onpointermove = (event) => point(under(event));
  picture.onpointerleave = (event) => event.pointerType === "touch" || point();
  picture.onclick = (event) => {
    point(under(event));
    // A finger has no hover, so a tap shows the cell, and a tap on what it shows opens the tumour.
    if (!tip.hidden && event.pointerType !== "touch") open();
  };
  tip.onclick = open;
  holder.onblur = () => point();
  holder.onkeydown = (event) => {
    if (event.target !== holder) return;
    const move = MOVES[event.key];
    if (move && tip.hidden) point([column, line]);
    else if (move) point([within(column + move[0], model.order.length), within(line + move[1], lines)]);
    else if (event.key === "Enter" && !tip.hidden) open();
    else return;
    event.preventDefault();
  };
}

/** The rows that some typed text names, and the words that name none. An event is named as it is shown. */
async function named(text) {
  const [index, feature, { whole: allKept }] = [await geneIndex(), await featureIndex(), await item("cohort")];
  const shown = new Map();
  for (const event of (await events()).keys()) {
    for (const name of [event, feature(event).words]) shown.set(name.toLowerCase(), event);
  }
  const typed = text.split(/[,;]/).flatMap((part) => (shown.has(part.trim().toLowerCase()) ? [part.trim()] : index.terms(part)));
  // In a huge cohort the mutations of the rarest genes are not kept, and an empty row would mislead.
  const drawable = (gene) => (allKept || index.tumours(gene) ? gene : undefined);
  const found = typed.map((name) => shown.get(name.toLowerCase()) ?? drawable(index.find(name)));
  return [found.filter(Boolean), typed.filter((_, n) => !found[n])];
}

/** Fill a figure with the oncoplot of the leading genes, or of the given ones. */
export async function showOncoplot(figure, genes = null) {
  const cohort = await item("cohort");
  const opening = genes ? { rows: genes, title: "Chosen genes" } : cohort;
  const defaults = { genes: null, sort: "", added: [] };
  const state = remembered(figure, defaults);
  const [heading, tip] = [el("figcaption", {}), el("div", { className: "tip", role: "status", hidden: true })];
  const holder = el("div", { className: "grid", tabIndex: 0, role: "group" });
  holder.ariaLabel = "Oncoplot. The arrow keys move between its cells, and Enter opens a tumour.";
  let model = await modelOf(state, opening);

  function draw(width) {
    const drawn = drawGrid(model, width);
    heading.replaceChildren(...caption(model.title, about(model)).childNodes);
    holder.replaceChildren(drawn.picture, tip);
    pointable(holder, tip, model, drawn);
    reset.hidden = !state.genes && !state.sort && !state.added.length;
    all.hidden = genes !== null || cohort.drivers.every(([gene]) => model.rows.some((row) => row.name === gene));
    sort.value = state.sort;
  }

  async function change(changes) {
    figure.ariaBusy = "true";
    state.set(changes);
    model = await modelOf(state, opening);
    redraw();
    if (!figure.contains(document.activeElement) || document.activeElement.hidden) input.focus({ preventScroll: true });
    figure.ariaBusy = "false";
  }

  const adding = (names) => ({ genes: [...new Set([...(state.genes ?? opening.rows), ...names])] });

  async function submit(alone) {
    figure.ariaBusy = "true";
    const [found, unknown] = await named(input.value);
    note.textContent = unknown.length ? `Not in these results: ${unknown.join(", ")}.` : "";
    input.value = unknown.join(", ");
    await change(!found.length ? {} : alone ? { genes: [...new Set(found)] } : adding(found));
  }

  const input = el("input", { placeholder: "Other genes", ariaLabel: "Other genes for the oncoplot", autocomplete: "off" });
  const form = el("form", {}, input, el("button", {}, "Add"), button("Show only", () => submit(true)));
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(false);
  };
  const orders = [["", "alterations"], ["burden", "mutations"], ...cohort.columns.map((name) => [`track ${name}`, name.replaceAll("_", " ")])];
  const sort = el("select", {}, ...orders.map(([value, words]) => el("option", { value }, words)));
  sort.onchange = () => change({ sort: sort.value, added: sort.value.startsWith("track ") ? [sort.value.slice(6)] : [] });
  const all = button(`All ${counted(cohort.drivers.length, "driver")}`, () => change(adding(cohort.drivers.map(([gene]) => gene))));
  const reset = button("Reset", () => change(defaults));
  const note = el("span", { className: "status", role: "status" });
  const drawing = () => new XMLSerializer().serializeToString(drawGrid(model, SAVED_WIDTH, [model.title, about(model)]).picture);
  const tools = [form, el("label", {}, "Sort by ", sort), all, reset, note, ...saveButtons("oncoplot", drawing)];
  figure.replaceChildren(heading, holder, el("div", { className: "tools" }, ...tools));
  const redraw = await fitted(figure, draw);
}
