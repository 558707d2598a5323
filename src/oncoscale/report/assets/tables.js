// A table on the page. It opens on its significant rows and its few columns, and sorts, searches and downloads.

import { item } from "data";
import { between, button, download, el, link } from "dom";
import { counted, whole } from "format";
import { featureIndex, geneIndex, terms } from "names";
import { onPaper, printing } from "paper";
import { remembered } from "place";
import { asText, cellText, fieldsOf, inScope, isNumber, itemsOf, matching, sorted } from "rows";

const PAGE = 10;
/** A longer list in a cell opens on request. */
const LISTED = 8;
/** An item of up to so many letters stays on one line. */
const UNBROKEN = 24;
/** With more columns than this, a narrow screen stacks the cells of each row. */
const SIDE_BY_SIDE = 4;
const LEVELS = ["", "marginal", "strong"];

/** Text as it is typed: in lower case, with a hyphen for any dash. */
const folded = (text) => text.toLowerCase().replace(/[–−]/g, "-");

/** A cell's items, as links where they lead somewhere. */
function listed(table, name, value, feature) {
  const items = itemsOf(table, name, value, feature).map(({ words, genes }) => {
    const leads = table.columns[name].kind === "tumour" ? ["tumour", value] : genes.length === 1 && ["gene", genes[0]];
    const item = leads ? link(...leads, words) : el("span", {}, words);
    if (words.length <= UNBROKEN) item.className = "short";
    return item;
  });
  if (items.length <= LISTED || printing) return between(items, ", ");
  const rest = el("span", { hidden: true }, ", ", ...between(items.slice(LISTED - 2), ", "));
  const toggle = button("", () => set(rest.hidden));
  const set = (open) => {
    rest.hidden = !open;
    Object.assign(toggle, { ariaExpanded: String(open), textContent: open ? "fewer" : `${items.length - LISTED + 2} more` });
  };
  set(false);
  return [...between(items.slice(0, LISTED - 2), ", "), rest, " ", toggle];
}

/** A table with no file behind it. `columns` gives each name's label and kind, and `rows` are objects. */
export function ownTable(name, title, columns, rows) {
  const filled = Object.entries(columns).filter(([key]) => rows.some((row) => row[key] !== null));
  const values = Object.fromEntries(filled.map(([key]) => [key, rows.map((row) => row[key])]));
  return {
    ...{ name, title, total: rows.length, held: rows.length, passing: null, complete: true, printed: 200 },
    columns: Object.fromEntries(filled.map(([key, [, kind]]) => [key, { kind }])),
    shown: filled.map(([key, [label]]) => [`{${key}}`, label]),
    values: { ...values, level: rows.map(() => 0) },
  };
}

/**
 * Fill a block with a table, or with the rows of it that are about `scope.gene` or `scope.tumour`, or that have all
 * of `scope.search`. Gives how many rows there are, and how many of them are significant (null: there is no test).
 */
export async function showTable(block, table, scope = {}) {
  const feature = await featureIndex();
  const scoped = Object.keys(scope).length > 0;
  const state = remembered(block, { query: "", all: false, wide: false, shown: PAGE, by: null, falling: false });
  // The table comes with its first rows. The rest are unpacked when the reader asks for something that needs them.
  let { values, complete } = table;
  let rows, spellings;
  const texts = [];

  function searched(text, among, options) {
    const wanted = spellings.terms(text).map((term) => [term, spellings.find(term) ?? term].map(folded));
    // Numbers are slow to word, so they are searched only for what could be one.
    const numbers = wanted.some(([term]) => /^[<>(-]?\d/.test(term));
    const cells = table.shown.map(([cell]) => cell).filter((cell) => numbers || !isNumber(kindOf(cell)));
    const raw = Object.keys(table.columns).filter((name) => state.wide || table.columns[name].kind === "features");
    const kept = (texts[2 * state.wide + numbers] ??= []);
    const textOf = (row) =>
      (kept[row] ??= folded([
        ...cells.map((cell) => cellText(table, values, cell, row, feature)),
        ...raw.flatMap((name) => [values[name][row], state.wide ? cellText(table, values, `{${name}}`, row, feature) : ""]),
      ].join(" \t")));
    return matching(among, textOf, wanted, options);
  }

  const kindOf = (cell) => table.columns[fieldsOf(cell)[0]].kind;

  async function prepare() {
    const further = state.query || state.wide || state.by || state.all || state.shown > PAGE;
    if (!complete && (scoped || further)) await unpack();
    if (state.query || scope.search) spellings = await geneIndex();
    rows ??= scope.search
      ? searched(scope.search, [...values.level.keys()], { orAny: false })
      : inScope(table, values, scope, feature);
  }

  async function unpack() {
    values = await item(`rows:${table.name}`);
    [complete, rows] = [true, scoped ? undefined : [...values.level.keys()]];
  }

  await prepare();
  const total = scoped ? rows.length : table.total;
  const passing = scoped && table.passing !== null ? rows.filter((row) => values.level[row]).length : table.passing;
  if (!total) return { total, passing };

  const [head, body, status] = [el("tr", {}), el("tbody", {}), el("span", { className: "status", role: "status" })];
  const onlyPassing = () => passing > 0 && !state.all && !state.query;

  function chosen() {
    const found = state.query ? searched(state.query, rows) : rows;
    const kept = onlyPassing() ? found.filter((row) => values.level[row]) : found;
    return state.by ? sorted(kept, values[fieldsOf(state.by)[0]], state.falling) : kept;
  }

  function shownColumns() {
    if (state.wide && !printing) return Object.keys(table.columns).map((name) => [`{${name}}`, name]);
    // A gene's view need not name the gene in each row, nor a tumour's the tumour.
    const own = scope.gene !== undefined ? "{gene}" : scope.tumour !== undefined ? "{sample}" : null;
    const among = onlyPassing() ? rows.filter((row) => values.level[row]) : rows;
    const filled = (cell) => !(scoped || onlyPassing()) || among.some((row) => values[fieldsOf(cell)[0]][row] !== null);
    return table.shown.filter(([cell]) => cell !== own && filled(cell));
  }

  function cellOf([cell, label], row) {
    const [name, ...others] = fieldsOf(cell);
    const td = el("td", { className: isNumber(kindOf(cell)) ? "number" : "text" });
    td.dataset.label = label;
    if (others.length || isNumber(kindOf(cell))) td.append(cellText(table, values, cell, row, feature));
    else td.append(...listed(table, name, values[name][row], feature));
    if (name === table.test) td.classList.add("verdict");
    if (name === "gene" && values.new?.[row] && values.level[row] && "role" in values) td.classList.add("new");
    return td;
  }

  function heading([cell, label]) {
    const th = el("th", { scope: "col", className: isNumber(kindOf(cell)) ? "number" : "text" });
    th.title = table.columns[fieldsOf(cell)[0]].meaning ?? "";
    th.ariaSort = state.by === cell ? (state.falling ? "descending" : "ascending") : null;
    // A button would be missing from the heading as it is repeated on each sheet.
    th.append(printing ? label : button(label, () => change({ by: cell, falling: state.by === cell && !state.falling })));
    return th;
  }

  function draw() {
    const [found, columns] = [chosen(), shownColumns()];
    const drawn = found.slice(0, printing ? Math.max(state.shown, table.printed) : state.shown);
    const focused = [...head.querySelectorAll("button")].indexOf(document.activeElement);
    head.replaceChildren(...columns.map(heading));
    head.querySelectorAll("button")[focused]?.focus();
    const line = (row) => el("tr", { className: LEVELS[values.level[row]] }, ...columns.map((own) => cellOf(own, row)));
    body.replaceChildren(...drawn.map(line));
    const count = state.query ? found.length : onlyPassing() ? passing : total;
    const held = scoped ? count : Math.min(count, table.held);
    const noun = state.query ? "matching row" : onlyPassing() ? "significant row" : "row";
    status.textContent = [
      `${drawn.length < count ? `${whole(drawn.length)} of ` : ""}${counted(count, noun)}.`,
      table.untested && !scoped && !state.query && !onlyPassing() ? `Not tested: ${whole(table.untested)}.` : "",
      passing === 0 && !state.query ? (total > 1 ? "None is significant." : "It is not significant.") : "",
      printing && table.about && drawn.length < count ? `All are in ${table.name}.tsv.` : "",
      !printing && table.held < table.total && (!onlyPassing() || table.held < table.passing) ? `This page holds the first ${whole(table.held)} of ${table.name}.tsv's ${whole(table.total)}.` : "",
    ].join(" ").trim();
    block.classList.toggle("wide", state.wide && !printing);
    block.classList.toggle("stacked", !state.wide && columns.length > SIDE_BY_SIDE);
    more.hidden = drawn.length >= held;
    fewer.hidden = drawn.length <= PAGE;
    significant.ariaPressed = String(onlyPassing());
    every.ariaPressed = String(!onlyPassing());
    widen.textContent = state.wide ? "Fewer columns" : "All columns";
  }

  async function change(changes) {
    block.ariaBusy = "true";
    state.set(changes);
    await prepare();
    const pressed = document.activeElement;
    draw();
    if (pressed === more && more.hidden) fewer.focus();
    if (pressed === fewer) more.focus();
    block.ariaBusy = "false";
  }

  async function save() {
    if (!complete) await unpack();
    const file = new Blob([asText(table, values, chosen())], { type: "text/tab-separated-values" });
    download([table.name, ...Object.values(scope)].join("_"), "tsv", URL.createObjectURL(file));
  }

  const search = el("input", { type: "search", placeholder: "Search", ariaLabel: `Search ${table.title}` });
  Object.assign(search, { value: state.query, hidden: total <= PAGE });
  search.oninput = () => change({ query: terms(search.value).length ? search.value : "" });
  const choose = (all) => () => change({ all, query: (search.value = "") });
  const significant = button(`Significant (${whole(passing ?? 0)})`, choose(false));
  const every = button(`All (${whole(total)})`, choose(true));
  const choice = el("span", { className: "choice", hidden: !passing || passing === total }, significant, every);
  const more = button("Show more", () => change({ shown: state.shown * 5 }));
  const fewer = button("Show fewer", () => change({ shown: PAGE }));
  const widen = button("", () => change({ wide: !state.wide }));
  widen.hidden = Object.keys(table.columns).length <= new Set(table.shown.flatMap(([cell]) => fieldsOf(cell))).size;

  const title = el("h4", { className: "title" }, table.title);
  const grid = el("table", { ariaLabel: table.title }, el("thead", {}, head), body);
  block.replaceChildren(
    el("header", {}, title, choice, search),
    el("div", { className: "scroll" }, grid),
    el("div", { className: "tools" }, status, more, fewer, widen, button("Download", save), ...explanation(table)),
  );
  draw();
  onPaper(block, draw);
  return { total, passing };
}

/** What the table and each column mean, behind a button. */
function explanation(table) {
  if (!table.about) return [];
  const labels = new Map(table.shown.map(([cell, label]) => [fieldsOf(cell)[0], label]).reverse());
  const entries = Object.entries(table.columns).flatMap(([name, { meaning }]) => [
    el("dt", {}, labels.has(name) ? `${labels.get(name)} ` : "", el("code", {}, name)),
    el("dd", {}, meaning),
  ]);
  const about = el("p", {}, `${table.about} The result folder has it whole and exact, as ${table.name}.tsv.`);
  return [el("details", {}, el("summary", {}, "What the columns mean"), about, el("dl", {}, ...entries))];
}
