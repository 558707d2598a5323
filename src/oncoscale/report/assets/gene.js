// The view of one gene, drawn from the tables when it is asked for.

import { showChart, showLollipop } from "charts";
import { assayedFor, changeOf, effectOf, events, geneData } from "cohort";
import { item, where } from "data";
import { between, el } from "dom";
import { counted, percent, pValue, whole } from "format";
import { geneIndex } from "names";
import { ownTable, showTable } from "tables";
import { viewer } from "viewer";

const ROLES = { oncogene: "an oncogene", suppressor: "a tumour suppressor" };
const distinct = (mutations) => new Set(mutations.map((mutation) => mutation.tumour));

/** A gene's row of the drivers, with its q-value as it is `said`. */
async function driverRow(gene) {
  const table = await item("table:drivers");
  const [row] = table ? where(table.complete ? table.values : await item("rows:drivers"), "gene", gene) : [];
  if (!row || row.q === null) return null;
  const q = pValue(row.q).replace("<", "");
  return { ...row, said: row.p === table.floor || pValue(row.q) !== q ? `q < ${q}` : `q = ${q}` };
}

async function frequency(gene, mutations, cohort) {
  const mutated = distinct(mutations);
  if (!mutated.size && !cohort.whole) return [];
  const assayed = (await assayedFor(gene)).filter((own, tumour) => own || mutated.has(tumour)).length;
  if (!assayed) return [`No tumour was assayed for mutations of ${gene}.`];
  const tumours = counted(assayed, "tumour") + (assayed < cohort.tumours ? " assayed for it" : "");
  const said = [`${gene} is mutated in ${whole(mutated.size)} of ${tumours} (${percent(mutated.size / assayed)}).`];
  for (const { event, kind, genes, tumours: own } of (await events()).values()) {
    if (!genes.includes(gene)) continue;
    const of = (await assayedFor(event)).filter(Boolean).length;
    said.push(`It is in ${kind === "amplification" ? "an" : "a"} ${kind} in ${whole(own.length)} of ${counted(of, "tumour")}.`);
  }
  return said;
}

function verdict(driver) {
  if (!driver) return [];
  if (!driver.level) return [`It is not called a driver in this cohort (${driver.said}).`];
  const role = driver.role in ROLES ? `, and its mutations look like those of ${ROLES[driver.role]}` : "; its role is unclear";
  const said = [`It is called a driver (${driver.said})${role}.`];
  if (driver.seen_in) said.push(`Other cancers in which it is a driver: ${driver.seen_in.replaceAll(";", ", ")}.`);
  else if (driver.new) said.push("It is a driver in no other cancer type of the atlas.");
  return said;
}

function likelyDrivers(mutations) {
  if (!mutations.some((mutation) => mutation.probability !== null)) return [];
  const likely = mutations.filter((mutation) => mutation.likely).length;
  return [`Of its ${counted(mutations.length, "mutation")}, ${whole(likely)} ${likely === 1 ? "is a likely driver" : "are likely drivers"}.`];
}

function tags(driver) {
  const tag = (className, words) => el("span", { className: `tag ${className}` }, words);
  if (!driver?.level) return [];
  const strength = driver.level === 2 ? tag("strong", "driver, strong evidence") : tag("marginal", "driver, marginal evidence");
  return [strength, ...(driver.new ? [tag("novel", "new")] : [])];
}

function changesTable(gene, mutations) {
  const groups = Map.groupBy(mutations, (mutation) => `${mutation.effect} ${mutation.protein_change} ${mutation.residue}`);
  const rows = Array.from(groups.values(), (own) => ({
    change: changeOf(own[0]),
    effect: effectOf(own[0]),
    residue: own[0].residue,
    samples: distinct(own).size,
  })).sort((a, b) => b.samples - a.samples || (a.residue ?? Infinity) - (b.residue ?? Infinity));
  const columns = { change: ["Change", "text"], effect: ["Effect", "text"], residue: ["Residue", "place"], samples: ["Tumours", "count"] };
  return ownTable(`${gene}_changes`, `Changes in ${gene}`, columns, rows);
}

/** The table of some mutations, likeliest drivers first. `first` is the column that tells them apart. */
export function mutationsTable(name, title, first, mutations) {
  const rows = mutations.map((mutation) => ({ ...mutation, change: changeOf(mutation), effect: effectOf(mutation) }));
  rows.sort((a, b) => (b.probability ?? 0) - (a.probability ?? 0));
  const columns = { change: ["Change", "text"], effect: ["Effect", "text"], probability: ["Probability of being a driver", "probability"] };
  return ownTable(name, title, { ...first, ...columns }, rows);
}

/** Fill the parts that the analyses bring. One with nothing significant is folded, and one with nothing at all is dropped. */
export async function fillParts(page, scope, { figures = {}, models = [] } = {}) {
  const folded = [];
  for (const part of page.querySelectorAll("section.part")) {
    let [rows, notable] = [0, false];
    for (const block of part.querySelectorAll("[data-table]")) {
      const { total, passing } = await showTable(block, await item(`table:${block.dataset.table}`), scope);
      if (!total) block.remove();
      rows += total;
      notable ||= total > 0 && passing !== 0;
    }
    const draw = async () => {
      part.querySelector("[data-viewer]")?.append(...models.map(viewer));
      for (const figure of part.querySelectorAll("[data-figure]")) {
        if (figure.dataset.figure in figures) await showChart(figure, figures[figure.dataset.figure]);
        else figure.remove();
      }
    };
    if (!rows) part.remove();
    else if (notable || "always" in part.dataset) await draw();
    else {
      const heading = part.querySelector("h3");
      const fold = el("details", { className: "fold" }, el("summary", {}, el("b", {}, heading.textContent), " Nothing significant."));
      heading.remove();
      part.replaceWith(fold);
      fold.append(part);
      fold.addEventListener("toggle", draw, { once: true });
      folded.push(fold);
    }
  }
  page.append(...folded);
}

export async function showGene(page, typed) {
  const [index, cohort] = await Promise.all([geneIndex(), item("cohort")]);
  const gene = index.find(typed.trim());
  const [heading, lead] = [page.querySelector("h1"), page.querySelector(".lead")];
  heading.textContent = gene ?? typed;
  if (gene === undefined) {
    lead.textContent = "These results hold no gene of this name. It may be unmutated, or go by another symbol.";
    return page.querySelectorAll("section").forEach((section) => section.remove());
  }
  const { mutations } = cohort ? await geneData(gene) : { mutations: [] };
  const [driver, found] = await Promise.all([driverRow(gene), item(`gene:${gene}`)]);
  const aliases = index.aliases(gene);
  heading.after(el("p", { className: "soft" }, ...between(tags(driver), " "), aliases.length ? ` Also known as ${aliases.join(", ")}.` : ""));
  lead.textContent = [...(cohort ? await frequency(gene, mutations, cohort) : []), ...verdict(driver)].join(" ");
  page.querySelector(".more").textContent = [...likelyDrivers(mutations), found?.summary ?? ""].join(" ");
  const [lollipop, changes, carriers] = page.querySelectorAll("#gene-mutations [data-block]");
  if (mutations.length) {
    if (!(await showLollipop(lollipop, gene))) {
      lollipop.replaceWith(el("p", { className: "about" }, "The input gives no residue for these mutations, so they cannot be drawn on the protein."));
    }
    await showTable(changes, changesTable(gene, mutations));
    await showTable(carriers, mutationsTable(`${gene}_mutations`, `Tumours with a mutation in ${gene}`, { sample: ["Tumour", "tumour"] }, mutations));
  } else page.querySelector("#gene-mutations").remove();
  await fillParts(page, { gene }, found ?? {});
}
