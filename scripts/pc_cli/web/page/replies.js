// The recent replies and the doubtful ones, each of which can be undone.

import { byId, element, named, once } from "./dom.js";
import { smallTree } from "./nodes.js";
import { sketch } from "./question.js";
import { act, on } from "./session.js";

function entry({ number, origin, text }, ...content) {
  const label = `Undo ${origin}: ${text}`;
  const undo = element("button", { class: "small", "aria-label": label, onclick: once(() => act("undo", { number })) }, "Undo");
  return element("li", {}, element("div", {}, element("span", { class: "origin" }, origin), ...content), undo);
}

on("state", ({ recent }) => {
  byId("recent").replaceChildren(...recent.map((said) => entry(said, named(said.text))));
  byId("undo").disabled = !recent.length;
});

on("doubts", ({ replies }) => {
  byId("doubtful").hidden = !replies.length;
  const entries = replies.map((said) => {
    const doubt = element("span", { class: "quiet" }, `${Math.min(Math.round(100 * said.doubt), 99)}% doubtful. You said: `);
    return entry(said, doubt, said.tree ? sketch(smallTree(said.tree)) : named(said.text));
  });
  byId("doubtful-list").replaceChildren(...entries);
});
