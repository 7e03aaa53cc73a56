import { byId } from "./dom.js";

/** @param {number} number @returns {Promise<any>} */
export function readSection(number) {
  const text = atob(byId(`section-${number}`).textContent || "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const { DecompressionStream } = /** @type {any} */ (window);
  const packed = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(packed.pipeThrough(new DecompressionStream("deflate"))).json();
}

const unpacked = new WeakMap();

/** @template Row @param {import("./types").Packed<Row>} table @returns {Row[]} */
export function rowsOf(table) {
  if (!unpacked.has(table)) {
    const names = table.columns.split(" ");
    const rows = [];
    for (let next = 0; next < table.values.length; ) {
      /** @type {Record<string, unknown>} */
      const row = {};
      for (const name of names) row[name] = table.values[next++];
      rows.push(row);
    }
    unpacked.set(table, rows);
  }
  return unpacked.get(table);
}

/**
 * The first with the highest score.
 * @template Item
 * @param {Item[]} items @param {(item: Item) => number} score
 */
export function highest(items, score) {
  return items.reduce((best, item) => (score(item) > score(best) ? item : best), items[0]);
}
