// The page's data, as payload.py packed it.

const unpacked = new Map();

/** A promise of the item of this name, or of null. Each is unpacked once, when first needed. */
export function item(name) {
  if (!unpacked.has(name)) unpacked.set(name, unpack(document.getElementById(`data:${name}`)));
  return unpacked.get(name);
}

async function unpack(holder) {
  if (!holder) return null;
  if (holder.type === "application/json") return JSON.parse(holder.textContent);
  const text = atob(holder.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Columns as rows. */
export function records(columns, numbers = Object.values(columns)[0].keys()) {
  const names = Object.keys(columns);
  return Array.from(numbers, (row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

/** The rows that have a value in a column. */
export function where(columns, name, value) {
  const numbers = [];
  columns[name].forEach((own, row) => own === value && numbers.push(row));
  return records(columns, numbers);
}

/** A function of no arguments that works once. */
export function once(make) {
  let made;
  return () => (made ??= make());
}
