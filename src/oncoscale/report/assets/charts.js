// Vega-Lite charts. The title becomes a caption, which can wrap; on a narrow screen the chart scrolls, and never shrinks.

import { item } from "data";
import { geneData } from "cohort";
import { el, saveButtons } from "dom";
import { fitted } from "paper";

const OPTIONS = { actions: false, renderer: "svg", defaultStyle: false };
/** Beside a lollipop's protein: its axis and the names of its tracks. */
const LOLLIPOP_MARGIN = 105;
const WIDEST_LOLLIPOP = 820;
/** A line of a saved figure's subtitle. */
const SAVED_LINE = /\S.{0,99}(?=\s|$)|\S+/g;

// Vega's script comes after ours, so that the first screen does not wait for it.
const loaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const holders = new Set();

/** Draw a chart, whose `view` stays with its holder. Those that have left the page, or are drawn anew, are let go. */
async function embed(holder, spec) {
  await loaded;
  for (const other of holders) {
    if (other !== holder && other.isConnected) continue;
    other.view.finalize();
    holders.delete(other);
  }
  holder.view = (await vegaEmbed(holder, spec, OPTIONS)).view;
  holders.add(holder);
  return holder.view;
}

export function caption(title, about) {
  return el("figcaption", {}, el("b", { className: "title" }, title), " ", el("span", {}, about));
}

/** A caption, a place for the chart, and the buttons that save `whole()`, which has the title in it. */
function frame(figure, whole) {
  const { title } = whole();
  const [name, holder] = [title.text ?? title, el("div", { className: "chart" })];
  const subtitle = [title.subtitle ?? []].flat().flatMap((line) => line.match(SAVED_LINE));
  const drawing = async () => (await embed(el("div", {}), { ...whole(), title: { text: name, subtitle } })).toSVG();
  figure.replaceChildren(
    caption([name].flat().join(" "), [title.subtitle ?? []].flat().join(" ")),
    el("div", { className: "frame" }, holder),
    el("div", { className: "tools" }, ...saveButtons([name].flat()[0], drawing)),
  );
  return holder;
}

export async function showChart(figure, spec) {
  const holder = frame(figure, () => spec);
  const view = await embed(holder, { ...spec, title: undefined });
  const scroller = holder.parentNode;
  new ResizeObserver(() => requestAnimationFrame(() => allowScrolling(scroller, view))).observe(scroller);
}

/** A chart that is too wide takes the arrow keys, and a copy of its left margin keeps the labels in sight. */
function allowScrolling(scroller, view) {
  const picture = scroller.querySelector(".chart > :is(svg, canvas)");
  const scrolls = scroller.scrollWidth > scroller.clientWidth;
  scroller.classList.toggle("scrolls", scrolls);
  scroller.tabIndex = scrolls ? 0 : -1;
  const margin = view.origin()[0] + view.padding().left - 1;
  if (!scrolls || scroller.querySelector(".pinned") || margin < 20 || margin > 0.55 * scroller.clientWidth) return;
  const copy = picture.cloneNode(true);
  if (picture.tagName === "CANVAS") copy.getContext("2d").drawImage(picture, 0, 0);
  const legends = view.scenegraph().root.items[0].items.filter((mark) => mark.role === "legend");
  const below = legends.map((mark) => mark.bounds.y1 + view.origin()[1]).filter((top) => top > view.origin()[1] + 20);
  const pinned = el("div", { className: "pinned", inert: true }, copy);
  const height = Math.min(picture.clientHeight, ...below);
  Object.assign(pinned.style, { width: `${margin}px`, marginRight: `${-margin}px`, height: `${height}px` });
  scroller.prepend(pinned);
}

/** Any gene's lollipop, from the one template (hotspots/lollipop.py). False if no mutation has a residue. */
export async function showLollipop(figure, gene) {
  const [template, datasets] = [await item("lollipop"), await geneData(gene)];
  const [protein] = datasets.protein;
  if (!protein) return false;
  const title = { text: gene, subtitle: protein.about.split("\n") };
  const spec = (more) => structuredClone({ ...template, datasets, height: protein.height, ...more });
  const holder = frame(figure, () => spec({ title }));
  await fitted(figure, (width) =>
    embed(holder, spec({ title: undefined, width: Math.min(width - LOLLIPOP_MARGIN, WIDEST_LOLLIPOP) })),
  );
  return true;
}
