// A model's modules as a tree, with what each holds at one moment.
import { rowsOf } from "./data.js";
import { heading, hint, html } from "./dom.js";
import { countText, sizeText } from "./format.js";
import { CATEGORIES, exactSize, termLabel } from "./terms.js";

/** @typedef {import("./types").ModuleNode} ModuleNode */

/** A branch starts open if it holds this share of all. */
const OPEN_SHARE = 0.25;
const NAMED_CATEGORIES = 3;

/** @param {string} name @returns {ModuleNode} */
function newModuleNode(name) {
  return { name, className: "", bytes: 0, categories: {}, children: new Map(), copies: 1 };
}

/** @param {ModuleNode} parent @param {string} key @param {string} name */
function childModule(parent, key, name) {
  const child = parent.children.get(key) || newModuleNode(name);
  parent.children.set(key, child);
  return child;
}

/** @param {ModuleNode} node @param {string} category @param {number} bytes */
function addToModule(node, category, bytes) {
  node.bytes += bytes;
  node.categories[category] = (node.categories[category] || 0) + bytes;
}

/** @param {ModuleNode} into @param {ModuleNode} node */
function mergeModule(into, node) {
  into.className = node.className;
  for (const [category, bytes] of Object.entries(node.categories)) {
    addToModule(into, category, bytes);
  }
  for (const [key, child] of node.children) mergeModule(childModule(into, key, child.name), child);
}

/**
 * Numbered siblings with one class and the same parts become one node.
 * @param {ModuleNode} node
 */
function foldLayers(node) {
  const folded = newModuleNode("");
  for (const [key, child] of node.children) {
    const parts = [...child.children.keys()].sort().join();
    const kind = /^\d+$/.test(key) ? ` ${parts || child.className}` : key;
    const isFirst = !folded.children.has(kind);
    const into = childModule(folded, kind, key);
    mergeModule(into, child);
    if (!isFirst) Object.assign(into, { name: "*", copies: into.copies + 1 });
  }
  node.children = folded.children;
  node.children.forEach(foldLayers);
}

/** @param {import("./types").Moment} moment */
function moduleTree(moment) {
  const top = newModuleNode("");
  for (const { model, path, class_name: className, category, bytes } of rowsOf(moment.modules)) {
    let node = top;
    addToModule(top, category, bytes);
    for (const name of [model, ...(path ? path.split(".") : [])]) {
      node = childModule(node, name, name);
      addToModule(node, category, bytes);
    }
    node.className = className;
  }
  foldLayers(top);
  return top;
}

/** @param {ModuleNode} node @param {number} total */
function moduleLine({ name, className, bytes, categories, copies }, total) {
  const largest = CATEGORIES.filter((category) => categories[category] > bytes / 100)
    .sort((left, right) => categories[right] - categories[left])
    .slice(0, NAMED_CATEGORIES);
  const layers = copies > 1 && `${countText(copies)} layers`;
  return [
    html("span", { class: "size" }, sizeText(bytes)),
    html("span", { class: "meter" }, html("span", { style: `width: ${(100 * bytes) / total}%` })),
    html("bdi", { class: "name" }, name),
    html("bdi", { class: "hint" }, [className, layers].filter(Boolean).join(", ")),
    html(
      "span",
      { class: "parts" },
      ...largest.map((category) => termLabel(category, exactSize(categories[category])))
    ),
  ];
}

/** @param {ModuleNode} parent @param {number} total @returns {HTMLElement[]} */
function moduleBranches(parent, total) {
  const nodes = [...parent.children.values()].sort((left, right) => right.bytes - left.bytes);
  return nodes.map((node) =>
    node.children.size
      ? html(
          "details",
          node.bytes >= OPEN_SHARE * total ? { open: "" } : {},
          html("summary", {}, ...moduleLine(node, total)),
          ...moduleBranches(node, total)
        )
      : html("div", { class: "leaf" }, ...moduleLine(node, total))
  );
}

/** @param {import("./types").Moment} moment */
export function modulesView(moment) {
  const top = moduleTree(moment);
  const outside = Number(moment.ledger.allocated_bytes) - top.bytes;
  return (
    top.bytes > 0 &&
    html(
      "div",
      { id: "modules" },
      heading("Modules", outside > 0 && hint(`Another ${sizeText(outside)} is in none of these.`)),
      ...moduleBranches(top, top.bytes)
    )
  );
}
