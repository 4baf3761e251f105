// Talks to the server, and tells the rest of the page when the state changes.

import { byId } from "./dom.js";

const CHECK_INTERVAL = 1500; // ms between looks for a lost server or another tab's replies
const DOUBTS_DELAY = 700; // ms, so that a quick reply does not wait for them

const listeners = { state: [], doubts: [] };
let doubtsTimer;
let isBusy = false;
let requests = 0;

export let state = null;

export const on = (kind, listener) => listeners[kind].push(listener);

/** Resolves to the response, or to null if the server has gone. */
export async function request(path, options) {
  const response = await fetch(path, options).catch(() => null);
  const isGone = !response || response.status === 403;
  byId("offline").hidden = !isGone;
  return isGone ? null : response;
}

export async function view(name) {
  const response = await request(`view/${name}`);
  return response?.ok ? response.json().catch(() => null) : null;
}

export function say(text, isProblem = false) {
  for (const line of [byId("message"), byId("finish-message")]) {
    line.textContent = text;
    line.classList.toggle("problem", isProblem);
  }
}

function show(next) {
  state = next;
  listeners.state.forEach((listener) => listener(state));
  clearTimeout(doubtsTimer);
  doubtsTimer = setTimeout(async () => {
    const doubts = await view("doubts");
    if (doubts && state === next) listeners.doubts.forEach((listener) => listener(doubts));
  }, DOUBTS_DELAY);
}

/** Ask for one action on the state that is shown. Resolves to whether it was done. */
export async function act(name, fields = {}) {
  if (isBusy || !state) return false;
  document.body.ariaBusy = isBusy = true;
  requests += 1;
  clearTimeout(doubtsTimer);
  const response = await request(`do/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...fields, version: state.version }),
  });
  const answer = await response?.json().catch(() => null);
  document.body.ariaBusy = isBusy = false;
  if (!answer) say("The server did not confirm that, so it may not be saved.", true);
  else if (answer.problem) say(`Nothing changed: ${answer.problem}.`, true);
  else say(answer.message);
  if (answer?.state) show(answer.state);
  return Boolean(answer && !answer.problem);
}

export async function keepInStep() {
  const before = requests;
  const latest = isBusy ? null : await view("version");
  if (latest && latest.version !== state?.version) {
    const next = await view("state");
    if (next && requests === before) {
      say("");
      show(next);
    }
  }
  setTimeout(keepInStep, CHECK_INTERVAL);
}
