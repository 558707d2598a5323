// The search box with its suggestions, and the view of all that a search finds.

import { item } from "data";
import { address, between, el, link } from "dom";
import { counted } from "format";
import { geneIndex, terms } from "names";
import { showOncoplot } from "oncoplot";
import { go } from "place";
import { showTable } from "tables";

const MOST = 5;

/** The genes that the text names, if it names nothing else. */
function genesIn(text, index) {
  const genes = index.terms(text).map(index.find);
  return genes.every(Boolean) ? [...new Set(genes)] : [];
}

/** Each is a name, a note on it, and an address. The likeliest comes first, and a search of the tables last. */
async function suggestions(text) {
  const [index, tumours] = await Promise.all([geneIndex(), item("tumours")]);
  const [lower, named] = [text.toLowerCase(), index.find(text)];
  const gene = (name) => [name, tumours ? counted(index.tumours(name), "tumour") : "gene", address("gene", name)];
  const tumour = (name) => [name, "tumour", address("tumour", name)];
  const tables = [text, genesIn(text, index).length > 1 ? "these genes together" : "in all tables", address("search", text)];
  const names = (tumours?.sample ?? []).filter((name) => name.toLowerCase().includes(lower));
  const headings = [...document.querySelectorAll("main :is(section, h3, details)[id]")].flatMap((part) => {
    const words = (part.querySelector("h2, summary b") ?? part).textContent;
    return part.id !== "findings" && words.toLowerCase().includes(lower) ? [[words, "section", `#${part.id}`]] : [];
  });
  const all = [
    ...(named ? [gene(named)] : []),
    ...names.filter((name) => name.length === text.length).map(tumour),
    ...index.genes.filter((name) => name.toLowerCase().startsWith(lower)).slice(0, MOST).map(gene),
    ...headings.slice(0, 2),
    ...names.slice(0, MOST).map(tumour),
    tables,
  ];
  return all.filter((own, n) => all.findIndex((other) => other[2] === own[2]) === n);
}

export function searchBox(form) {
  const [input, list] = [form.querySelector("input"), form.querySelector("ul")];
  let [offered, active, offering] = [[], 0, Promise.resolve()];

  function draw() {
    const option = ([name, note, hash], n) => {
      const li = el("li", { id: `offer-${n}`, role: "option", ariaSelected: String(n === active) }, name, el("small", {}, note));
      li.onmousedown = (event) => event.preventDefault();
      li.onclick = () => choose(hash);
      return li;
    };
    list.replaceChildren(...offered.map(option));
    list.hidden = !offered.length;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", list.hidden ? "" : `offer-${active}`);
  }

  function close() {
    offered = [];
    draw();
  }

  function choose(hash) {
    input.value = "";
    close();
    go(hash);
  }

  input.onfocus = geneIndex;
  input.oninput = () => {
    offering = offering.then(async () => {
      const text = input.value.trim();
      [offered, active] = [terms(text).length ? await suggestions(text) : [], 0];
      draw();
    });
  };
  input.onblur = close;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
    if (!offered.length || (step === undefined && event.key !== "Escape")) return;
    event.preventDefault();
    if (step === undefined) return close();
    active = (active + step) % offered.length;
    draw();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!offered.length) input.oninput();
    await offering;
    if (offered.length) choose(offered[active][2]);
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}

export async function showSearch(page, text) {
  const index = await geneIndex();
  const genes = genesIn(text, index);
  const lead = page.querySelector(".lead");
  page.querySelector("h1").textContent = text;
  const add = (tag, className, block) => {
    const added = page.appendChild(el(tag, { className }));
    added.dataset.block = block;
    return added;
  };
  if (genes.length > 1 && (await item("cohort"))?.whole) await showOncoplot(add("figure", "oncoplot", "oncoplot"), genes);
  let tables = 0;
  for (const name of new Set(Array.from(document.querySelectorAll("main [data-table]"), (block) => block.dataset.table))) {
    const block = add("div", "table", name);
    block.dataset.table = name;
    const { total } = await showTable(block, await item(`table:${name}`), { search: genes.join(" ") || text });
    if (total) tables++;
    else block.remove();
  }
  lead.append(tables ? `${counted(tables, "table")} ${tables > 1 ? "have" : "has"} rows with all of this.` : "No table has a row with all of this.");
  const views = [...new Set(genes.length ? genes : terms(text).map(index.find).filter(Boolean))];
  if (views.length) lead.append(" See also ", ...between(views.map((gene) => link("gene", gene)), ", "), ".");
}
