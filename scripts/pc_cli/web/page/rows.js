// Which rows the whole taxonomy has, after folding and searching.

import { link } from "./nodes.js";

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** From the server's nodes. Each gets a `reference` that the server knows it by. */
export function readNodes(listed) {
  const nodes = link(listed.map((row) => row[0]), listed.map((row) => row[1]), (v) => listed[v][2] === "item");
  for (let v = nodes.length - 1; v >= 0; v -= 1) {
    const node = nodes[v];
    const [, , id, image] = listed[v];
    const filled = node.children?.filter((child) => child.size);
    node.image = image;
    node.size = filled ? filled.reduce((sum, child) => sum + child.size, 0) : 1;
    node.first = filled ? filled[0]?.first : node.name;
    node.last = filled ? filled.at(-1)?.last : node.name;
    node.reference = filled ? (id ?? [node.first, node.last]) : node.name;
    node.key = JSON.stringify(node.reference);
  }
  for (const node of nodes) node.depth = node.parent ? node.parent.depth + 1 : 0;
  return nodes;
}

export function describe(node) {
  return node.name || (node.parent ? `${node.first} … ${node.last}` : "Top level");
}

/** A search shows its matches, what is above them, and what is inside them. */
export function visibleRows(nodes, folded, search) {
  const wanted = plain(search.trim());
  const leadsToMatch = new Set();
  for (const node of nodes) node.isFound = Boolean(wanted) && plain(node.name).includes(wanted);
  for (const node of nodes.toReversed()) {
    if (node.isFound || leadsToMatch.has(node)) leadsToMatch.add(node.parent);
  }
  return nodes.filter((node) => {
    const { parent } = node;
    node.isInMatch = node.isFound || Boolean(parent?.isInMatch);
    node.isOpen = leadsToMatch.has(node) || !folded.has(node.key);
    const isWanted = !wanted || node.isInMatch || leadsToMatch.has(node);
    node.isShown = !parent || (parent.isShown && parent.isOpen && isWanted);
    return node.isShown;
  });
}
