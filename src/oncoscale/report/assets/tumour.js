// The view of one tumour.

import { changeOf, events, tumourMutations } from "cohort";
import { item, records } from "data";
import { between, el, link } from "dom";
import { counted, plain, whole } from "format";
import { fillParts, mutationsTable } from "gene";
import { ownTable, showTable } from "tables";

const MOST_NAMED = 12;

function burden(tumours, tumour) {
  const own = tumours.burden[tumour];
  const lighter = tumours.burden.filter((other) => other < own).length;
  const rank = tumours.burden.length > 1 ? `, more than ${whole(lighter)} of the cohort's ${counted(tumours.burden.length, "tumour")}` : "";
  const heavy = tumours.counted[tumour] === 0 ? " It is hypermutated." : "";
  return `It has ${counted(own, "coding mutation")}${rank}.${heavy}`;
}

function drivers(mutations) {
  const likely = mutations.filter((mutation) => mutation.likely).sort((a, b) => b.probability - a.probability);
  if (!likely.length) return ["No mutation of this tumour is a likely driver."];
  const names = likely.slice(0, MOST_NAMED).map((mutation) => link("gene", mutation.gene, `${mutation.gene} ${changeOf(mutation)}`));
  const lead = `This tumour has ${counted(likely.length, "likely driver mutation")}${likely.length > MOST_NAMED ? ", led by " : ": "}`;
  return [lead, ...between(names, ", "), "."];
}

async function facts(tumour) {
  const [tracks, { tracks: usual, clinical }] = [await item("tracks"), await item("cohort")];
  return records(tracks).flatMap(({ column, tumour: known, value }) => {
    const own = value[known.indexOf(tumour)];
    if (own === undefined || !(usual.includes(column) || clinical.includes(column))) return [];
    const text = /^-?\d+\.\d+$/.test(own) ? plain(Number(own)) : own;
    return [el("div", {}, el("dt", {}, column.replaceAll("_", " ")), el("dd", {}, text))];
  });
}

async function eventsTable(name, tumour) {
  const rows = [...(await events()).values()].flatMap(({ event, tumours, changes }) =>
    tumours.includes(tumour) ? [{ event, fusion: changes[tumours.indexOf(tumour)] }] : [],
  );
  return ownTable(`${name}_events`, "Copy-number events and fusions", { event: ["Event", "features"], fusion: ["Joined genes", "text"] }, rows);
}

export async function showTumour(page, typed) {
  const [tumours, cohort] = [await item("tumours"), await item("cohort")];
  const names = tumours?.sample ?? [];
  const tumour = names.includes(typed) ? names.indexOf(typed) : names.findIndex((name) => name.toLowerCase() === typed.toLowerCase());
  const [name, lead] = [names[tumour] ?? typed, page.querySelector(".lead")];
  page.querySelector("h1").textContent = name;
  if (tumour < 0) {
    lead.textContent = "These results hold no tumour of this name. A patient's samples go by the name of the first.";
    return page.querySelectorAll("section").forEach((section) => section.remove());
  }
  const mutations = await tumourMutations(tumour);
  if (cohort.judged) lead.append(...drivers(mutations), " ");
  lead.append(burden(tumours, tumour));
  page.querySelector(".facts").append(...(await facts(tumour)));
  const tables = [
    mutationsTable(`${name}_mutations`, cohort.whole ? "Non-silent mutations" : "Non-silent mutations in the commoner genes", { gene: ["Gene", "gene"] }, mutations),
    await eventsTable(name, tumour),
  ];
  for (const [n, block] of page.querySelectorAll("#tumour-alterations [data-block]").entries()) {
    if (!(await showTable(block, tables[n])).total) block.remove();
  }
  await fillParts(page, { tumour: name });
}
