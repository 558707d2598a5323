// The tumours, with their mutations and events, as report/cohort.py packed them.

import { item, once, records, where } from "data";
import { geneIndex } from "names";

/** Mutations are packed by gene, in shards. The first has the genes that the page opens with. */
async function shardOf(gene) {
  const { opening } = await item("cohort");
  return item(`mutations:${opening.includes(gene) ? 0 : (await geneIndex()).shard(gene)}`);
}

async function named(mutations) {
  const { sample } = await item("tumours");
  return mutations.map((row) => ({ ...row, sample: sample[row.tumour], likely: row.likely === 1 }));
}

/** A gene's `mutations`, and what its lollipop needs besides. */
export async function geneData(gene) {
  const shard = await shardOf(gene);
  const own = (name) => (shard ? where(shard[name], "gene", gene) : []);
  return { mutations: await named(own("mutations")), protein: own("protein"), spans: own("spans") };
}

export async function tumourMutations(tumour) {
  const { shards } = await item("cohort");
  const all = await Promise.all(Array.from({ length: shards }, (_, number) => item(`mutations:${number}`)));
  return named(all.flatMap((shard) => where(shard.mutations, "tumour", tumour)));
}

/** Each copy-number event and fusion by name, with its `kind`, `genes`, `tumours` and their `changes`. */
export const events = once(async () => new Map(records(await item("events")).map((row) => [row.event, row])));

const assays = once(async () => {
  const { panels, gaps } = await item("assays");
  const sets = (lists) => new Map(lists.map(([name, members]) => [name, new Set(members)]));
  return { panels: sets(panels), gaps: sets(gaps) };
});

/** For each tumour, whether it was assayed for a gene or an event. */
export async function assayedFor(name) {
  const [tumours, { panels, gaps }, event] = [await item("tumours"), await assays(), (await events()).get(name)];
  if (!event) return tumours.panel.map((panel) => panel === null || Boolean(panels.get(panel)?.has(name)));
  const measured = event.kind === "fusion" ? tumours.has_fusions : tumours.has_copy_number;
  return measured.map((own, tumour) => Boolean(own) && !gaps.get(tumours.gaps[tumour])?.has(name));
}

/** As in "G12D", or "splice" if the protein's change is not known. */
export const changeOf = (mutation) => mutation.protein_change?.replace(/^p\./, "") ?? effectOf(mutation);

export const effectOf = (mutation) => mutation.effect.replace("_", " ");
