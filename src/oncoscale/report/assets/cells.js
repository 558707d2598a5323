// What an oncoplot shows: its rows of cells, its tracks, and the order of its tumours. overview/oncoplot.py is its twin for files.

import { assayedFor, changeOf, events, geneData } from "cohort";
import { item } from "data";
import { real } from "format";
import { featureIndex } from "names";

const collator = new Intl.Collator("en", { numeric: true });

/**
 * A row for each gene or event, with its `cells` by tumour. A cell has the kind of its `mutation`, whether that is a
 * `likely` driver, the kind of its `event`, and its `changes` in words.
 */
export async function rowsOf(names) {
  const [{ several }, all, feature] = [await item("cohort"), await events(), await featureIndex()];
  const rows = [];
  for (const name of names) {
    const cells = new Map();
    const cell = (tumour) => cells.get(tumour) ?? cells.set(tumour, { changes: [] }).get(tumour);
    for (const mutation of all.has(name) ? [] : (await geneData(name)).mutations) {
      const own = cell(mutation.tumour);
      own.mutation = own.mutation ? several : mutation.effect.replace(/^(start|stop)_lost$/, "start or stop lost");
      own.likely ||= mutation.likely;
      own.changes.push(changeOf(mutation));
    }
    const mutated = cells.size;
    // A fusion with a row of its own is not drawn in its gene's too.
    const covers = ({ event, kind, genes }) => genes.includes(name) && !(kind === "fusion" && names.includes(event));
    for (const { kind, tumours, changes } of all.has(name) ? [all.get(name)] : [...all.values()].filter(covers)) {
      tumours.forEach((tumour, n) => {
        cell(tumour).event ??= kind;
        cell(tumour).changes.push(changes[n] ? `${changes[n]} ${kind}` : kind);
      });
    }
    const covered = await assayedFor(name);
    const assayed = covered.map((own, tumour) => own || cells.has(tumour));
    const sequenced = covered.filter((own, tumour) => own || cells.get(tumour)?.mutation).length;
    const of = assayed.filter(Boolean).length;
    const isGene = !all.has(name);
    rows.push({ name, ...feature(name), isGene, cells, assayed, mutated, sequenced, of, share: cells.size / Math.max(of, 1) });
  }
  return rows;
}

function mixed(from, to, share) {
  const channel = (colour, n) => parseInt(colour.slice(1 + 2 * n, 3 + 2 * n), 16);
  const blend = (n) => Math.round(channel(from, n) + share * (channel(to, n) - channel(from, n)));
  return `#${[0, 1, 2].map((n) => blend(n).toString(16).padStart(2, "0")).join("")}`;
}

/** A track's `values` by tumour, their `colour`, their `order` and the entries of its `key`. */
export async function trackOf(name, shift) {
  const [{ colours, tracks: usual }, tumours] = [await item("cohort"), await item("tumours")];
  const all = await item(usual.includes(name) ? "usual tracks" : "tracks");
  const row = all.column.indexOf(name);
  const values = tumours.sample.map(() => null);
  const counts = new Map();
  all.tumour[row].forEach((tumour, n) => {
    values[tumour] = all.value[row][n];
    counts.set(values[tumour], (counts.get(values[tumour]) ?? 0) + 1);
  });
  const track = { name, words: name.replaceAll("_", " "), values };
  const numbers = [...counts.keys()].map(Number).filter(Number.isFinite).sort((a, b) => a - b);
  if (numbers.length > colours.palette.length) {
    const [low, high] = [numbers[0], numbers.at(-1)];
    const colour = (value) => mixed(...colours.ramp, Math.round((32 * (value - low)) / (high - low)) / 32);
    const key = [low, high].map((end) => [String(Number.isInteger(end) ? end : real(end)), colour(end)]);
    const known = values.map((value) => (value !== null && Number.isFinite(Number(value)) ? value : null));
    return { ...track, values: known, colour, key, order: (a, b) => a - b };
  }
  const common = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a) || collator.compare(a, b));
  const named = common.slice(0, colours.palette.length).sort(collator.compare);
  const fixed = named.every((value) => Object.hasOwn(colours.fixed, value));
  const own = new Map(
    named.map((value, n) => [value, fixed ? colours.fixed[value] : colours.palette[(n + shift) % colours.palette.length]]),
  );
  const rest = common.length > named.length ? [[`${common.length - named.length} more`, colours.rest]] : [];
  const order = (a, b) => own.has(b) - own.has(a) || collator.compare(a, b);
  return { ...track, colour: (value) => own.get(value) ?? colours.rest, key: [...own, ...rest], order };
}

/** The tumours in order: by the track or by "burden" if either is given, then with the first row's alteration first, and so on down. */
export function waterfall(rows, tumours, by) {
  const level = (cell) => (!cell ? "2" : cell.likely || cell.event ? "0" : "1");
  const keys = tumours.sample.map(
    (_, tumour) =>
      rows.map((row) => level(row.cells.get(tumour))).join("") + rows.map((row) => 1 - row.assayed[tumour]).join(""),
  );
  const heavier = (a, b) => tumours.burden[b] - tumours.burden[a];
  function first(a, b) {
    if (!by || by === "burden") return by ? heavier(a, b) : 0;
    const [x, y] = [by.values[a], by.values[b]];
    return x === y ? 0 : (x === null) - (y === null) || by.order(x, y);
  }
  return [...keys.keys()].sort((a, b) => first(a, b) || (keys[a] > keys[b]) - (keys[a] < keys[b]) || heavier(a, b));
}
