// The question when the groups are kept: some items, each with its group.

import { byId, element, named, thumbnail } from "./dom.js";
import { act } from "./session.js";

/** A list of groups to choose from. `choices` are pairs of an id and its words. */
export function groupChooser(item, choices, chosen, onchange) {
  const options = choices.map(([id, words]) => new Option(words, id, false, id === chosen));
  return element("select", { "aria-label": `The group of ${item}`, onchange }, ...options);
}

export class ScreenQuestion {
  constructor(question, images) {
    this.question = question;
    this.images = images;
    this.reset();
  }

  reset() {
    const { rows, choices } = this.question;
    this.choosers = rows.map(([item, group]) => groupChooser(item, choices, group, () => this.update()));
    const lines = rows.map(([item], row) => {
      const label = element("span", { class: "pictured" }, thumbnail(this.images.get(item)), named(item));
      return element("li", {}, label, this.choosers[row]);
    });
    byId("drawing").replaceChildren(element("ul", { class: "entries" }, ...lines));
    this.update();
  }

  /** Each row's item and chosen group, and whether that is a fix. */
  get rows() {
    return this.question.rows.map(([item, shown], row) => {
      const group = Number(this.choosers[row].value);
      return { item, group, isFix: group !== shown };
    });
  }

  update() {
    this.rows.forEach(({ isFix }, row) => this.choosers[row].parentNode.classList.toggle("changed", isFix));
    const isChanged = this.rows.some(({ isFix }) => isFix);
    byId("accept").hidden = isChanged;
    for (const id of ["send", "send-move", "reset"]) byId(id).hidden = !isChanged;
    byId("name").hidden = true;
    byId("hint").textContent = "The most doubtful items come first. Choose another group for any that is misplaced.";
  }

  press() {}

  send(rows = this.rows) {
    act("screen", { items: rows.map(({ item }) => item), groups: rows.map(({ group }) => group) });
  }

  sendMove() {
    this.send(this.rows.filter(({ isFix }) => isFix));
  }
}
