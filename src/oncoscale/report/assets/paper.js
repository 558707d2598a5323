// Blocks that are drawn again when their width changes, and for printing.

/** The width of A4 within its margins, in pixels. */
const PAPER = 670;

export let printing = false;
const redraws = new WeakMap();

/** Call `draw` again whenever printing starts or ends. */
export function onPaper(block, draw) {
  redraws.set(block, draw);
  block.dataset.redrawn = "";
}

/** Call `draw` with a block's width: now, when that changes, and for printing. Gives a function that redraws. */
export async function fitted(block, draw) {
  let drawn;
  const width = () => (printing ? PAPER : block.clientWidth || drawn || PAPER);
  const redraw = () => draw((drawn = width()));
  const refit = () => width() === drawn || redraw();
  await redraw();
  new ResizeObserver(() => requestAnimationFrame(refit)).observe(block);
  onPaper(block, refit);
  return redraw;
}

function setPrinting(value) {
  printing = value;
  for (const block of document.querySelectorAll("[data-redrawn]")) redraws.get(block)();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
