// The reader's place, and what they chose in each block, kept in the browser's history so that Back and reload restore them.

const SETTLED = 150; // milliseconds; browsers limit how often the history may be written
const LANDMARKS = "section, h3, details, [data-block]";

const choices = history.state?.choices ?? {};
/** Where the reader last was in the report itself, for the way back from a view. */
let inReport = history.state?.inReport;
let [timer, moving] = [undefined, true];

const shownPage = () => document.querySelector("main:not([hidden]), #view:not([hidden])");

/** The landmark that is nearest to the top of the window, and where it is. Blocks above it may yet change in height. */
function currentPlace() {
  const tops = Array.from(shownPage().querySelectorAll(LANDMARKS), (landmark) =>
    landmark.checkVisibility() ? landmark.getBoundingClientRect().top : Infinity,
  );
  const nearest = tops.reduce((best, top, n) => (Math.abs(top) < Math.abs(tops[best]) ? n : best), 0);
  return scrollY && tops.length ? { landmark: nearest, top: tops[nearest] } : { landmark: null };
}

function save() {
  clearTimeout(timer);
  if (moving) return;
  const place = currentPlace();
  if (shownPage().tagName === "MAIN") inReport = place;
  history.replaceState({ place, choices, inReport }, "");
}

function saveSoon() {
  clearTimeout(timer);
  timer = setTimeout(save, SETTLED);
}

/** A block's choices, which start as `defaults` and are changed by `set`. */
export function remembered(block, defaults) {
  const page = block.closest("main, #view");
  const key = `${page.dataset.shows ?? ""} ${block.dataset.block}`;
  const state = { ...defaults, ...choices[key] };
  state.set = (changes) => {
    Object.assign(state, changes);
    choices[key] = { ...choices[key], ...changes };
    saveSoon();
  };
  return state;
}

/** Open the folds that the reader had opened, and remember those that they open. */
export function rememberFolds(page) {
  page.querySelectorAll("details.fold").forEach((fold, number) => {
    fold.dataset.block = `fold ${number}`;
    const state = remembered(fold, { open: false });
    fold.open = state.open;
    fold.addEventListener("toggle", () => state.set({ open: fold.open }));
  });
}

export function scrollToPlace({ landmark, top }) {
  const element = shownPage().querySelectorAll(LANDMARKS)[landmark];
  if (element) scrollBy(0, element.getBoundingClientRect().top - top);
  else scrollTo(0, 0);
}

/** While `move` changes the page, its scrolling is not the reader's, and is not kept. */
export async function whileMoving(move) {
  moving = true;
  clearTimeout(timer);
  try {
    await move(history.state?.place);
  } finally {
    moving = false;
    save();
  }
}

export function go(hash) {
  save();
  location.hash = hash;
}

/** Leave a view for the place in the report from which it was opened. */
export function backToReport() {
  save();
  history.pushState({ place: inReport ?? { landmark: null }, choices, inReport }, "", "#");
  dispatchEvent(new PopStateEvent("popstate"));
}

history.scrollRestoration = "manual";
addEventListener("scroll", saveSoon, { passive: true });
addEventListener("click", (event) => event.target.closest("a") && save(), { capture: true });
addEventListener("beforeunload", save);
