// Trees as linked nodes: { name, parent, children }. An item has no list of children.

/** From each node's parent and name, with parents first. Returns every node, the root first. */
export function link(parents, names, isItem) {
  const nodes = names.map((name, v) => ({ name: name ?? "", children: isItem(v) ? null : [] }));
  nodes.forEach((node, v) => {
    node.parent = nodes[parents[v]] ?? null;
    node.parent?.children.push(node);
  });
  return nodes;
}

export const smallTree = ([parents, names]) => link(parents, names, (v) => !parents.includes(v))[0];

export function isWithin(node, other) {
  while (node && node !== other) node = node.parent;
  return Boolean(node);
}

// The rest recurse, and are for the small tree of a question.

export const items = (node) => (node.children ? node.children.flatMap(items) : [node.name]);

export const nested = (node) => (node.children ? node.children.map(nested) : node.name);

/** The same for two trees that group alike. */
export const shape = (node) =>
  node.children ? `[${node.children.map(shape).sort()}]` : JSON.stringify(node.name);

function replace(node, other) {
  node.parent?.children.splice(node.parent.children.indexOf(node), 1, other);
  other.parent = node.parent;
}

/** Put a node in a group, or else beside a node under a new group. Returns the root. */
export function regraft(node, target, joins) {
  const origin = node.parent;
  origin.children.splice(origin.children.indexOf(node), 1);
  let group = target;
  if (!joins) {
    replace(target, (group = { name: "", children: [target] }));
    target.parent = group;
  }
  group.children.push(node);
  node.parent = group;
  if (origin.children.length === 1) replace(origin, origin.children[0]);
  while (node.parent) node = node.parent;
  return node.children.length === 1 ? node.children[0] : node;
}
