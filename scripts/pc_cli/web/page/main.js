// Shows the question and the progress, and connects the buttons and their keys.

import { byId, once } from "./dom.js";
import "./download.js";
import "./finish.js";
import { TreeQuestion } from "./question.js";
import "./replies.js";
import { ScreenQuestion } from "./screen.js";
import { act, keepInStep, on, state } from "./session.js";
import "./taxonomy.js";

const INTRODUCTIONS = {
  tree: "Items that branch off together belong together. Accept this small tree if all of it is right, or drag what is wrong to its place, and the whole taxonomy learns from that.",
  screen: "Each item is shown with its group. Accept the screen if all of them are right, or choose the right group for any that is not.",
};
const INTRODUCED_FOR = 3; // replies

let question = null;

function showProgress({ status, progress, guarantee, expectation, lacksFeatures, recent }) {
  [byId("settled-text").textContent, byId("run-text").textContent] = progress;
  byId("settled").value = status.settled;
  byId("run").value = status.certified ? 1 : status.passed / status.needed;
  byId("certified").hidden = !status.certified;
  byId("certified").textContent = `Certified: ${guarantee} Finish and download it, or go on refining.`;
  const advice = lacksFeatures && !recent.length ? " If the names are ordinary words, --features names will save questions." : "";
  byId("outlook").textContent = `${expectation} You can stop at any time.${advice} It ends with a certificate: ${guarantee}`;
  byId("outlook").hidden = status.certified;
}

function showQuestion({ question: asked, nodes, recent }) {
  const images = new Map(nodes.filter((node) => node[3] != null).map((node) => [node[1], node[3]]));
  const hadFocus = byId("question").contains(document.activeElement);
  byId("question-title").textContent = `Question ${asked.number}`;
  byId("introduction").textContent = INTRODUCTIONS[asked.tree ? "tree" : "screen"];
  byId("introduction").hidden = recent.length >= INTRODUCED_FOR;
  byId("reason").textContent = asked.reason;
  byId("reason").hidden = !asked.reason;
  question = new (asked.tree ? TreeQuestion : ScreenQuestion)(asked, images);
  // Tab then goes on from the new question, and no stray Enter accepts it.
  if (hadFocus && !document.activeElement.checkVisibility()) document.activeElement.blur();
  if (hadFocus && document.activeElement === document.body) byId("question-title").focus({ preventScroll: true });
}

const BUTTONS = {
  accept: () => act("accept"),
  send: () => question.send(),
  "send-move": () => question.sendMove(),
  reset: () => question.reset(),
  name: () => question.name(),
  skip: () => act("skip"),
  undo: () => act("undo", { number: state.recent[0].number }),
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = once(action);
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select") || document.querySelector("dialog[open]");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !question) return;
  const button = Object.keys(BUTTONS).map(byId).find((b) => b.ariaKeyShortcuts === event.key.toUpperCase());
  if (!button) return question.press(event.key);
  event.preventDefault();
  if (!button.hidden) button.click();
});

on("state", showProgress);
on("state", showQuestion);
keepInStep();
