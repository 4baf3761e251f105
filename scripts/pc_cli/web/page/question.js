// The small tree of a question, which the person rearranges and sends.

import { askForText, byId, element, named, thumbnail } from "./dom.js";
import { dragFrom } from "./dragging.js";
import { isWithin, items, nested, regraft, shape, smallTree } from "./nodes.js";
import { act } from "./session.js";

const HINTS = {
  idle: "Drag an item, or a group by its dot. You can also click it and then its place, or press their numbers.",
  picked: "Put it on an item to pair them, on a dot to join that group, or on a diamond to branch off just outside that group. Esc puts it back.",
  moved: "Go on until all of it is right, or send only your last move if you are unsure of the rest.",
};

export class TreeQuestion {
  constructor(question, images) {
    this.question = question;
    this.images = images;
    this.groups = new Map(question.groups);
    this.reset();
  }

  reset() {
    this.root = smallTree(this.question.tree);
    this.original = shape(this.root);
    this.numbered = items(this.root);
    this.picked = this.lastMove = null;
    this.draw();
  }

  get isChanged() {
    return shape(this.root) !== this.original;
  }

  draw(focused) {
    this.controls = [];
    byId("drawing").replaceChildren(this.branch(this.root));
    this.pick(null);
    this.controls.find((control) => control.node === focused && control.picks)?.button.focus();
  }

  branch(node) {
    if (!node.children) {
      const group = this.groups.get(node.name);
      const label = element("span", {}, element("b", {}, named(node.name)), group && element("small", {}, "in ", named(group)));
      const number = element("kbd", { "aria-hidden": "true" }, `${this.numbered.indexOf(node.name) + 1}`);
      const card = this.control("card", node, number, thumbnail(this.images.get(node.name)), label);
      return element("div", { class: "branch" }, element("span", { class: "twig" }), card);
    }
    const [stem, joint] = [this.control("stem", node), this.control("joint", node)];
    stem.ariaLabel = `Just outside the group of ${items(node).join(", ")}`;
    joint.ariaLabel = `The group of ${items(node).join(", ")}`;
    const members = node.children.map((child) => this.branch(child));
    return element("div", { class: "branch" }, stem, joint, element("div", { class: "members", role: "group" }, ...members));
  }

  control(kind, node, ...content) {
    const button = element("button", { class: kind }, ...content);
    const control = { button, node, joins: kind === "joint", picks: kind !== "stem" };
    button.onclick = () => this.choose(control);
    button.onpointerenter = button.onfocus = () => this.explain(control);
    button.onpointerleave = () => this.explain(null);
    if (control.picks && node.parent) button.onpointerdown = (event) => this.drag(event, node);
    this.controls.push(control);
    return button;
  }

  drag(event, node) {
    const at = (place) => this.controls.find((control) => control.button === place);
    dragFrom(event, {
      label: items(node).join(", "),
      start: () => this.pick(node),
      over: (place) => this.explain(at(place)),
      drop: (place) => (at(place) ? this.choose(at(place)) : this.pick(null)),
    });
  }

  /** Whether putting the picked node there would change the tree. */
  isPlace({ node, joins }) {
    const origin = this.picked?.parent;
    if (!origin || isWithin(node, this.picked)) return false;
    const isPair = origin.children.length === 2;
    return node === origin ? !joins && !isPair : joins || !(isPair && node.parent === origin);
  }

  pick(node) {
    this.picked = node;
    for (const control of this.controls) {
      control.button.toggleAttribute("data-drop", this.isPlace(control));
      if (control.picks) control.button.ariaPressed = control.node === node;
      else control.button.disabled = !this.isPlace(control);
    }
    const { isChanged } = this;
    byId("accept").hidden = isChanged;
    for (const id of ["send", "send-move", "reset"]) byId(id).hidden = !isChanged;
    byId("name").hidden = isChanged || !node?.children;
    this.explain(null);
  }

  explain(control) {
    let hint = this.picked?.parent ? HINTS.picked : this.isChanged ? HINTS.moved : HINTS.idle;
    if (control && this.isPlace(control)) {
      const moving = items(this.picked);
      const others = items(control.node).filter((item) => !moving.includes(item)).join(", ");
      const how = control.joins ? "joins the group of" : control.picks ? "pairs with" : "branches off just outside";
      hint = `${moving.join(", ")} ${how} ${others}`;
    }
    byId("hint").textContent = hint;
  }

  choose(control) {
    const { picked } = this;
    if (!this.isPlace(control)) return this.pick(control.node === picked ? null : control.node);
    this.lastMove = { moved: items(picked) };
    this.lastMove.beside = items(control.node).filter((item) => !this.lastMove.moved.includes(item));
    this.root = regraft(picked, control.node, control.joins);
    this.root.parent = null;
    this.draw(picked);
  }

  press(key) {
    const item = this.numbered[Number(key) - 1];
    const control = this.controls.find(({ node }) => !node.children && node.name === item);
    if (key === "Escape") this.pick(null);
    if (control) {
      control.button.focus();
      this.choose(control);
    }
  }

  send() {
    act("grouping", { grouping: nested(this.root) });
  }

  sendMove() {
    act("one-move", { grouping: nested(this.root), ...this.lastMove });
  }

  async name() {
    const members = items(this.picked);
    const name = await askForText(`A name for the group of ${members.join(", ")}`);
    if (name) act("name", { items: members, name });
  }
}

/** A small tree that is only to be looked at. */
export function sketch(node) {
  const line = element("span", { class: node.children ? "stem" : "twig" });
  const rest = node.children ? element("div", { class: "members" }, ...node.children.map(sketch)) : named(node.name);
  return element("div", { class: "branch sketch" }, line, rest);
}
