// The last pass: the depth, groups without names, stragglers, and what changed from the draft.

import { byId, element, named, once } from "./dom.js";
import { groupChooser } from "./screen.js";
import { act, on, say, view } from "./session.js";

const dialog = byId("finish");
const typed = new Map(); // names that are not yet saved, which must outlast a redraw
let focusedRow = null;

function form(onsubmit, ...fields) {
  const made = element("form", {}, ...fields);
  made.onsubmit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return made;
}

function part(title, lines, ifNone) {
  const body = lines.length ? element("ul", { class: "entries" }, ...lines) : element("p", { class: "quiet" }, ifNone);
  return element("div", {}, element("h3", {}, title), body);
}

const button = (text, attributes) => element("button", { class: "small", ...attributes }, text);

function depthLine(depth) {
  const input = element("input", { type: "number", min: 1, required: "", value: depth, "aria-label": "Most levels of groups" });
  const limit = form(() => act("depth", { levels: input.valueAsNumber }), input, button("Apply"));
  return element("li", {}, element("span", {}, "Keep at most this many levels of groups, if you like"), limit);
}

function namingLine({ group, members }, row) {
  const words = members.join(", ");
  const key = JSON.stringify(group);
  const input = element("input", { class: "group-name", required: "", maxlength: 500, dir: "auto", value: typed.get(key), "aria-label": `A name for the group of ${words}` });
  input.oninput = () => typed.set(key, input.value);
  function edit(action) {
    focusedRow = row;
    act(action, { what: group, name: input.value });
  }
  const dissolve = button("Dissolve", { type: "button", onclick: once(() => edit("dissolve")) });
  return element("li", {}, named(words), form(() => edit("rename"), input, button("Name"), dissolve));
}

function stragglerLine(item, choices) {
  const chooser = groupChooser(item, choices, null, () => {});
  const place = form(() => act("move", { what: item, into: Number(chooser.value) }), chooser, button("Move"));
  return element("li", {}, named(item), choices.length && place);
}

async function draw() {
  const left = await view("last-pass");
  if (!left) return;
  const changes = left.changes?.map((change) => element("li", {}, named(change)));
  const parts = [
    part("Depth", [depthLine(left.depth)]),
    part(`Groups without a name (${left.unnamedCount})`, left.unnamed.map(namingLine), "Every group has a name."),
    part("Items in no group", left.stragglers.map((item) => stragglerLine(item, left.choices)), "There are no stragglers."),
    changes && part("Changes from the draft", changes, "Nothing has changed."),
  ];
  byId("finish-steps").replaceChildren(...parts.filter(Boolean));
  dialog.querySelectorAll(".group-name")[focusedRow]?.focus();
  focusedRow = null;
}

byId("open-finish").onclick = async () => {
  say("");
  await draw();
  dialog.showModal();
};

on("state", () => dialog.open && draw());
