// Dragging with a mouse, a pen or a finger. Places to drop have the attribute data-drop.

import { element } from "./dom.js";

const SLACK = 5; // pixels that a click may wander

/** Call on pointerdown. `drop` gets the place, or null. `over` gets the place and the event. */
export function dragFrom(down, { label, start, over, drop }) {
  if (down.button !== 0) return;
  const listening = new AbortController();
  const listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
  let ghost = null;
  let place = null;

  function end(at) {
    listening.abort();
    if (!ghost) return;
    ghost.remove();
    place?.classList.remove("over");
    // The browser sends a click after the release, which must not pick anything up.
    const swallow = (click) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    drop(at);
  }

  listen("pointermove", (event) => {
    if (!ghost) {
      if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < SLACK) return;
      document.body.append((ghost = element("div", { class: "ghost" }, label)));
      start();
    }
    Object.assign(ghost.style, { left: `${event.clientX + 14}px`, top: `${event.clientY + 14}px` });
    place?.classList.remove("over");
    place = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-drop]") ?? null;
    place?.classList.add("over");
    over(place, event);
  });
  listen("pointerup", () => end(place));
  listen("pointercancel", () => end(null));
  listen("keydown", (event) => event.key === "Escape" && end(null));
}
