// Numbers as text. They agree with the sentences, which Python words (plots/parts.py).

/** No p-value is computed below this. */
const FLOOR = 1e-300;
const THRESHOLD = Number(document.documentElement.dataset.threshold);
/** JSON has no infinity, so payload.py writes a number beyond this in its place. */
const HUGE = 1e307;

const formatter = (options) => new Intl.NumberFormat("en", { roundingMode: "halfEven", ...options }).format;
export const whole = formatter({ maximumFractionDigits: 0 });
const tenths = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const threeDigits = formatter({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const twoDigits = formatter({ maximumSignificantDigits: 2 });

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${whole(100 * share)}%`;
}

function finePercent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return share > 0.999 && share < 1 ? ">99.9%" : `${tenths(100 * share)}%`;
}

/** Two digits, or as many more as show a finding to be below the threshold. */
export function pValue(p) {
  if (p <= FLOOR) return `<${FLOOR}`;
  if (p < 0.001) return p.toExponential(1);
  let digits = 2;
  while (p < THRESHOLD && Number(p.toPrecision(digits)) >= THRESHOLD) digits++;
  return digits > 2 ? p.toPrecision(digits) : twoDigits(p);
}

export function real(value) {
  const size = Math.abs(value);
  if (size > HUGE) return value > 0 ? "∞" : "−∞";
  const text = size >= 100 || !size ? whole(size && value) : size < 0.001 ? value.toExponential(2) : threeDigits(value);
  return text.replace(/^-/, "−");
}

/** For each kind of column but text, how a value is shown. */
export const FORMATS = {
  count: whole,
  place: String,
  flag: (value) => (value ? "yes" : "no"),
  p: pValue,
  share: finePercent,
  probability: (value) => percent(Math.min(value, 0.999)), // nothing is certain
  real,
};

/** A number for a file: without binary noise, and infinite where JSON could not say so. */
export function plain(value) {
  if (Number.isInteger(value)) return Math.abs(value) > HUGE ? value * Infinity : value;
  return Number(value.toPrecision(6));
}
