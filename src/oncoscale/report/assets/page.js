// The start: following the address to the report, or to the view of a gene, a tumour or a search.

import { fillAll, fillGradually, fillTables, fillVisible } from "blocks";
import { showGene } from "gene";
import { backToReport, rememberFolds, scrollToPlace, whileMoving } from "place";
import { searchBox, showSearch } from "search";
import { showTumour } from "tumour";

const VIEWS = { gene: showGene, tumour: showTumour, search: showSearch };
const [main, view, menu] = ["main", "#view", "#menu"].map((selector) => document.querySelector(selector));
const title = document.title;
/** What had the focus in the report when a view opened. */
let opener = null;

function focus(element) {
  if (!element.matches("a, [tabindex]")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

async function openView(kind, name, place) {
  if (!main.hidden) opener = main.contains(document.activeElement) ? document.activeElement : null;
  view.replaceChildren(document.getElementById(`${kind}-view`).content.cloneNode(true));
  view.querySelectorAll("figure, .table").forEach((block, number) => (block.dataset.block = number));
  view.querySelector(".back").onclick = backToReport;
  view.dataset.shows = `${kind} ${name}`;
  [view.ariaBusy, view.hidden, main.hidden] = ["true", false, true];
  scrollTo(0, 0);
  await VIEWS[kind](view, name);
  rememberFolds(view);
  const heading = view.querySelector("h1");
  document.title = `${heading.textContent} in ${title}`;
  focus(heading);
  if (place) scrollToPlace(place);
  view.ariaBusy = "false";
}

async function openReport(place) {
  const fromView = main.hidden;
  [view.hidden, main.hidden, document.title] = [true, false, title];
  view.replaceChildren();
  const target = place ? null : document.getElementById(location.hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  const scroll = () => (place ? scrollToPlace(place) : target ? target.scrollIntoView() : scrollTo(0, 0));
  await fillTables();
  scroll();
  await fillVisible();
  scroll();
  if (target) focus(target);
  else if (fromView && opener) focus(opener);
}

let followed = Promise.resolve();

function follow() {
  menu.togglePopover(false);
  const [kind, name] = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).entries().next().value ?? [];
  const move = (place) => (Object.hasOwn(VIEWS, kind) && name ? openView(kind, name, place) : openReport(place));
  followed = followed.then(() => whileMoving(move)).catch(reportError);
}

/** Mark the section that is being read in the menu. */
function markSection() {
  const links = [...menu.querySelectorAll("a")];
  const reached = (link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3;
  const current = main.hidden ? null : links.findLast(reached);
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
}

searchBox(document.getElementById("find"));
rememberFolds(main);
addEventListener("popstate", follow);
addEventListener("scroll", markSection, { passive: true });
addEventListener("keydown", (event) => {
  const taken = event.defaultPrevented || event.target.matches("input") || menu.matches(":popover-open");
  if (event.key === "Escape" && !view.hidden && !taken) backToReport();
});
document.getElementById("copy").onclick = () => {
  getSelection().selectAllChildren(document.getElementById("paragraph"));
  document.execCommand("copy");
};
document.getElementById("print").onclick = async () => {
  menu.togglePopover(false);
  if (!main.hidden) await fillAll();
  // From an event of its own, so that blocks can redraw for the paper before the printing starts.
  setTimeout(print);
};
follow();
followed.then(markSection).then(fillGradually);
