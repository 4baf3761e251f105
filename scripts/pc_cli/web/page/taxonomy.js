// The whole taxonomy. Only the rows in view are drawn, so its size hardly matters.

import { askForText, byId, element, named, once, thumbnail } from "./dom.js";
import { dragFrom } from "./dragging.js";
import { isWithin } from "./nodes.js";
import { describe, readNodes, visibleRows } from "./rows.js";
import { act, on } from "./session.js";

const ROW = 28; // pixels, as in trees.css
const INDENT = 14;
const SPARE_ROWS = 8;
const HINT = "Drag a row onto a group to move it, and double-click to rename. By keyboard: arrows, Space to pick up and put down, Enter to rename.";
const ASKING = { move: "Choose the group to move % into.", group: "Choose what to group % with.", merge: "Choose the group to merge % into." };

const box = byId("rows");
const folded = new Set();
let nodes = [];
let rows = [];
let doubtful = new Set();
let selected = null;
let pending = null; // an edit that waits for its second row: { action, node }
let isRenaming = false;

function layOut() {
  rows = visibleRows(nodes, folded, byId("search").value);
  byId("fold").textContent = folded.size ? "Unfold all" : "Fold all";
  draw();
}

function draw() {
  if (isRenaming) return;
  const first = Math.max(Math.min(Math.floor(box.scrollTop / ROW), rows.length - box.clientHeight / ROW | 0) - SPARE_ROWS, 0);
  const inView = rows.slice(first, first + box.clientHeight / ROW + 2 * SPARE_ROWS);
  const spacer = element("div");
  spacer.style.height = `${rows.length * ROW}px`;
  box.replaceChildren(spacer, ...inView.map((node, i) => drawRow(node, first + i)));
  mark();
}

function drawRow(node, place) {
  const isGroup = Boolean(node.children);
  const indent = element("span", { class: "indent" });
  const doubt = isGroup ? !node.isOpen && node.doubts && `${node.doubts} unsure` : doubtful.has(node.name) && "unsure";
  const row = element(
    "div",
    { id: `row-${place}`, class: node.isFound ? "row found" : "row", role: "treeitem", "aria-level": node.depth + 1, "aria-expanded": isGroup && `${node.isOpen}`, title: describe(node) },
    indent,
    element("span", { class: "fold", "aria-hidden": "true" }, isGroup && (node.isOpen ? "▾" : "▸")),
    thumbnail(node.image),
    named(describe(node), { class: node.name ? "label" : "label unnamed" }),
    isGroup && element("span", { class: "count" }, `${node.size}`),
    doubt && element("span", { class: "doubt" }, doubt),
    node.parent && element("span", { class: "grip", "aria-hidden": "true", title: "Drag, or click and then choose a group" }, "⠿"),
  );
  indent.style.width = `${node.depth * INDENT}px`;
  row.style.top = `${place * ROW}px`;
  row.node = node;
  return row;
}

/** Show the selection and the pending edit on the rows as they are, which a double click needs. */
function mark() {
  box.removeAttribute("aria-activedescendant");
  for (const row of box.querySelectorAll(".row")) {
    row.ariaSelected = row.node === selected;
    row.toggleAttribute("data-drop", Boolean(pending) && isPlace(row.node));
    if (row.node === selected) box.setAttribute("aria-activedescendant", row.id);
  }
  const isMovable = Boolean(selected?.parent);
  for (const tool of ["move", "group", "remove", "about"]) byId(`tool-${tool}`).disabled = !isMovable;
  byId("tool-merge").disabled = !isMovable || !selected.children;
  byId("tool-rename").disabled = !selected;
  byId("tool-remove").textContent = selected?.children ? "Dissolve" : "Remove";
  const asking = pending && ASKING[pending.action].replace("%", () => describe(pending.node));
  byId("taxonomy-hint").textContent = asking ? `${asking} Esc cancels.` : HINT;
}

function isPlace(node) {
  return !isWithin(node, pending.node) && !(pending.action === "group" && isWithin(pending.node, node));
}

function select(node) {
  selected = node ?? selected;
  const top = rows.indexOf(selected) * ROW;
  if (top >= 0) box.scrollTop = Math.min(Math.max(box.scrollTop, top + ROW - box.clientHeight), top);
  if (box.querySelector(`#row-${top / ROW}`)) mark();
  else draw();
}

function begin(action) {
  pending = selected?.parent ? { action, node: selected } : null;
  box.focus({ preventScroll: true });
  mark();
}

async function complete(target) {
  const edit = pending && target && isPlace(target) ? pending : null;
  pending = null;
  mark();
  if (!edit) return;
  const into = edit.action === "group" || target.children ? target : target.parent;
  if (edit.action === "move" && into === edit.node.parent) return;
  const name = edit.action === "group" ? await askForText("A name for the new group, if you like") : "";
  if (name !== null) act(edit.action, { what: edit.node.reference, into: into.reference, name });
}

function fold(node, isFolded) {
  if (isFolded && node.children && node.parent) folded.add(node.key);
  else folded.delete(node.key);
  layOut();
}

function rename() {
  select(selected);
  const node = selected;
  const label = box.querySelector('[aria-selected="true"] .label');
  if (!label) return;
  const input = element("input", { value: node.name, maxlength: 500, dir: "auto", "aria-label": "New name" });
  function end(saves) {
    if (!isRenaming) return;
    isRenaming = false;
    const name = input.value.trim();
    if (saves && name && name !== node.name) act("rename", { what: node.reference, name });
    if (document.activeElement === input) box.focus({ preventScroll: true });
    layOut();
  }
  input.onblur = () => end(true);
  input.onkeydown = (event) => {
    event.stopPropagation();
    if (!event.isComposing && ["Enter", "Escape"].includes(event.key)) end(event.key === "Enter");
  };
  isRenaming = true;
  label.replaceWith(input);
  input.focus();
  input.select();
}

async function addItem() {
  const group = (selected?.children ? selected : selected?.parent) ?? nodes[0];
  const name = await askForText(group.parent ? `A new item in ${describe(group)}` : "A new item, which questions will place");
  if (name) act("add", { name, into: group.reference });
}

const rowAt = (event) => (isRenaming ? null : event.target.closest(".row")?.node);

box.onscroll = draw;
new ResizeObserver(draw).observe(box);
box.ondblclick = (event) => rowAt(event) && !event.target.matches(".fold, .grip") && rename();

box.onclick = (event) => {
  const node = rowAt(event);
  if (!node) return;
  if (event.target.matches(".fold") && node.children) return fold(node, node.isOpen);
  if (pending) return complete(node);
  select(node);
  if (event.target.matches(".grip")) begin("move");
};

box.onpointerdown = (event) => {
  const node = rowAt(event);
  if (!node?.parent || pending) return;
  dragFrom(event, {
    label: describe(node),
    start() {
      selected = node;
      begin("move");
    },
    over(place, { clientY }) {
      const { top, bottom } = box.getBoundingClientRect();
      box.scrollTop += ROW * ((clientY > bottom - ROW / 2) - (clientY < top + ROW / 2));
    },
    drop: (place) => complete(place?.node),
  });
};

box.onkeydown = (event) => {
  const place = rows.indexOf(selected);
  const go = (to) => select(rows[Math.min(Math.max(to, 0), rows.length - 1)]);
  const page = Math.floor(box.clientHeight / ROW);
  const keys = {
    ArrowDown: () => go(place + 1),
    ArrowUp: () => go(place - 1),
    PageDown: () => go(place + page),
    PageUp: () => go(place - page),
    Home: () => go(0),
    End: () => go(rows.length),
    ArrowRight: () => (selected?.children && !selected.isOpen ? fold(selected, false) : go(place + 1)),
    ArrowLeft: () => (selected?.children && selected.isOpen ? fold(selected, true) : select(selected?.parent)),
    " ": () => (pending ? complete(selected) : begin("move")),
    Enter: () => (pending ? complete(selected) : rename()),
    F2: rename,
  };
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
};

addEventListener("keydown", (event) => event.key === "Escape" && pending && complete(null));
for (const action of Object.keys(ASKING)) byId(`tool-${action}`).onclick = () => begin(action);
byId("tool-rename").onclick = rename;
byId("tool-add").onclick = addItem;
byId("tool-about").onclick = once(() => act("about", { what: selected.reference }));
byId("tool-remove").onclick = once(() => act(selected.children ? "dissolve" : "remove", { what: selected.reference }));

byId("search").oninput = () => {
  box.scrollTop = 0;
  layOut();
};
byId("search").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  box.focus();
  select(rows.find((node) => node.isFound));
};

byId("fold").onclick = () => {
  if (folded.size) folded.clear();
  else for (const node of nodes) if (node.children && node.parent) folded.add(node.key);
  layOut();
};

function countDoubts() {
  for (const node of nodes.toReversed()) {
    node.doubts = node.children?.reduce((sum, child) => sum + child.doubts, 0) ?? +doubtful.has(node.name);
  }
}

on("state", (state) => {
  nodes = readNodes(state.nodes);
  selected = nodes.find((node) => node.key === selected?.key) ?? null;
  pending = null;
  countDoubts();
  layOut();
});

on("doubts", (doubts) => {
  doubtful = new Set(doubts.items);
  countDoubts();
  draw();
});
