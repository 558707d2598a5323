// A table's rows: how they read, which a search finds, their order, and their text in a file.
// `table` is as report/listing.py packs it; `values` are its columns, and a row is a number.

import { FORMATS, plain } from "format";

const FORMULA = /^'*([=@\t\r]|[+-].)/s;
const FIELD = /\{(\w+)\}/g;
/** The kinds of text that a table abbreviates: "p.G12D", "G12D:20", "12-13" and "KRAS:12 (6)". */
const SHORTHAND = {
  change: (part) => part.replace(/^p\./, ""),
  tally: (part) => part.replace(/:(\d+)$/, " ($1)"),
  spans: (part) => [...new Set(part.split("-"))].join("–"),
  sites: (part) => part.replace(/:(?=\d+ \()/, " "),
};
const collator = new Intl.Collator("en", { numeric: true });

/** The columns that a cell such as "{samples} of {assayed}" draws on. */
export const fieldsOf = (cell) => Array.from(cell.matchAll(FIELD), (match) => match[1]);

export const isNumber = (kind) => kind in FORMATS && kind !== "flag";

/** The items of a value, each with its `words` and the `genes` that it names. */
export function itemsOf(table, name, value, feature) {
  const { kind, words = {} } = table.columns[name];
  if (value === null) return [];
  if (kind in FORMATS) return [{ words: FORMATS[kind](value), genes: [] }];
  if (kind === "gene") return [{ words: value, genes: [value] }];
  if (kind === "tumour") return [{ words: value, genes: [] }];
  if (kind === "features") return value.split(";").map(feature);
  const worded = (part) => (Object.hasOwn(words, part) ? words[part] : (SHORTHAND[kind]?.(part) ?? part));
  return value.split(";").map((part) => ({ words: worded(part), genes: [] }));
}

/** A cell's text. If a later one of its values is missing, the first stands alone. */
export function cellText(table, values, cell, row, feature) {
  function text(name) {
    const words = itemsOf(table, name, values[name][row], feature).map((item) => item.words).join(", ");
    const floored = table.floor && /^[pq](_alone)?$/.test(name) && values[`p${name.slice(1)}`]?.[row] === table.floor;
    return floored ? `<${words}` : words;
  }
  const fields = fieldsOf(cell);
  const whole = fields.every((name) => values[name][row] !== null);
  return whole ? cell.replace(FIELD, (_, name) => text(name)) : text(fields[0]);
}

/** The rows that are about a `gene` or a `tumour`; all, if the scope names neither. */
export function inScope(table, values, { gene, tumour }, feature) {
  const rows = [...values.level.keys()];
  if (tumour !== undefined) return rows.filter((row) => values.sample[row] === tumour);
  if (gene === undefined) return rows;
  const naming = Object.keys(values).filter((name) => ["gene", "features"].includes(table.columns[name]?.kind));
  const names = (name, value) =>
    value?.includes(gene) && itemsOf(table, name, value, feature).some((item) => item.genes.includes(gene));
  return rows.filter((row) => naming.some((name) => names(name, values[name][row])));
}

/**
 * The rows that have every term, in any order; whole words before parts of words. Each term is a list of spellings.
 * If no row has them all, as with two genes in a table of genes, the rows that have any one as a word.
 */
export function matching(rows, textOf, terms, { orAny = true } = {}) {
  const escaped = (spelling) => spelling.replace(/[^\w\s]/g, "\\$&");
  const words = terms.map((term) => new RegExp(`(?<![\\w.])(${term.map(escaped).join("|")})(?!\\w)`));
  const [exact, partial, some] = [[], [], []];
  for (const row of rows) {
    const text = textOf(row);
    const held = terms.filter((term) => term.some((spelling) => text.includes(spelling))).length;
    const asWords = held && words.filter((word) => word.test(text)).length;
    if (asWords === terms.length) exact.push(row);
    else if (held === terms.length) partial.push(row);
    else if (asWords) some.push(row);
  }
  if (exact.length && terms.length > 1) return exact;
  return exact.length || partial.length || !orAny ? [...exact, ...partial] : some;
}

export function sorted(rows, column, falling) {
  return rows.toSorted((i, j) => {
    const [a, b] = [column[i], column[j]];
    if (a === null || b === null) return (a === null) - (b === null);
    return (falling ? -1 : 1) * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}

/** Tab-separated text, as in the result folder, in which no cell starts like a spreadsheet formula. */
export function asText(table, values, rows) {
  const field = (value) => {
    if (typeof value !== "string") return typeof value === "number" ? plain(value) : (value ?? "");
    const safe = FORMULA.test(value) ? `'${value}` : value;
    return /["\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  const names = Object.keys(table.columns);
  const lines = rows.map((row) => names.map((name) => field(values[name][row])));
  return [names, ...lines].map((line) => `${line.join("\t")}\n`).join("");
}
