// Filling the report's blocks as they are read, and all at once for printing.

import { showChart, showLollipop } from "charts";
import { item } from "data";
import { showOncoplot } from "oncoplot";
import { showTable } from "tables";
import { viewer } from "viewer";

const LULL = 1000; // milliseconds
const main = document.querySelector("main");
const started = new Map();

async function draw(block) {
  const { table, figure, lollipop, viewer: model } = block.dataset;
  if (table) await showTable(block, await item(`table:${table}`));
  else if (figure) await showChart(block, await item(figure));
  else if (lollipop) block.hidden = !(await showLollipop(block, lollipop));
  else if (model) block.append(viewer(await item(model)));
  else await showOncoplot(block);
}

function fill(block) {
  if (!started.has(block)) started.set(block, draw(block).catch(reportError).then(() => (block.ariaBusy = "false")));
  return started.get(block);
}

const waiting = () => [...main.querySelectorAll("[aria-busy=true]:not(details:not([open]) *)")];

/** How far a block lies outside the window. */
function distance(block) {
  const { top, bottom } = block.getBoundingClientRect();
  return Math.max(0, top - innerHeight, -bottom);
}

export const fillAll = () => Promise.all(waiting().map(fill));

/** Tables are quick to fill, and their heights decide where all else lies. */
export const fillTables = () => Promise.all(waiting().filter((block) => block.dataset.table).map(fill));

export const fillVisible = () => Promise.all(waiting().filter((block) => !distance(block)).map(fill));

/** Fill one block at a time, the nearest first. Distant ones wait for a lull, so that no click queues behind them. */
export async function fillGradually() {
  let lull = performance.now() + LULL;
  for (let blocks; (blocks = waiting().filter((block) => !started.has(block))).length; ) {
    const block = blocks.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const near = distance(block) < innerHeight / 2;
    if (main.hidden) lull = performance.now() + LULL;
    else if (near || performance.now() > lull) {
      await fill(block);
      if (near) lull = performance.now() + LULL;
    }
    await new Promise((resume) => setTimeout(resume, 30));
  }
}

main.querySelectorAll("[aria-busy]").forEach((block, number) => (block.dataset.block = number));
main.addEventListener("toggle", ({ target }) => target.open && waiting().filter((block) => target.contains(block)).forEach(fill), true);
// The browser prints as soon as this returns and its promises have settled. They wait on no timer and no unpacking,
// since payload.py leaves plain what the report opens with.
addEventListener("beforeprint", () => main.hidden || fillAll());
