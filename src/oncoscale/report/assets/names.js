// Finding a gene by any of its symbols, in any letter case, and the genes of a feature.

import { item, once } from "data";

/** Every gene that has a view, commonest first, with the means to look one up. */
export const geneIndex = once(async () => {
  const [genes, aliases] = await Promise.all([item("genes"), item("aliases")]);
  const rows = new Map(genes.gene.map((gene, row) => [gene, row]));
  // Later entries win: a symbol beats an alias, and a commoner gene a rarer one.
  const spellings = new Map([
    ...aliases.alias.map((alias, row) => [alias.toLowerCase(), aliases.gene[row]]),
    ...genes.gene.map((gene) => [gene.toLowerCase(), gene]).reverse(),
  ]);
  const find = (name) => (rows.has(name) ? name : spellings.get(name.toLowerCase()));
  const split = (term) => {
    const parts = term.split(/[–/+-]/);
    return !find(term) && parts.every(find) ? parts : [term];
  };
  return {
    genes: genes.gene,
    find,
    /** What a reader typed, as words. "EGFR–KRAS" is two genes, and "NKX2-1" one. */
    terms: (text) => terms(text).flatMap(split),
    tumours: (gene) => genes.samples[rows.get(gene)] ?? 0,
    shard: (gene) => genes.shard[rows.get(gene)] ?? null,
    aliases: (gene) => aliases.alias.filter((_, row) => aliases.gene[row] === gene),
  };
});

/** A function from a feature's name to its `words` and its `genes`. */
export const featureIndex = once(async () => {
  const features = new Map(await item("features"));
  return (name) => features.get(name) ?? { words: name, genes: [name] };
});

export const terms = (text) => text.split(/[\s,;]+/).filter((term) => term && !/^[-–—+&/]$/.test(term));
