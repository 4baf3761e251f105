// Builds elements. Names only ever become text nodes or attribute values.

export const byId = (id) => document.getElementById(id);

/** Attributes that start with "on" are listeners. Those that are null or false are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

/** A name that may be written from right to left. */
export const named = (name, attributes = {}) => element("bdi", attributes, name);

export function thumbnail(number) {
  if (number == null) return null;
  const onerror = (event) => event.target.remove();
  return element("img", { class: "thumbnail", src: `image/${number}`, alt: "", draggable: "false", onerror });
}

/** The second click of a double click would answer a question that nobody has read. */
export const once = (act) => (event) => event.detail > 1 || act(event);

/** Resolves to the text, or to null if the person cancels. */
export function askForText(title) {
  const dialog = byId("prompt");
  const input = byId("prompt-text");
  byId("prompt-title").textContent = title;
  input.value = dialog.returnValue = "";
  dialog.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    dialog.close("saved");
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? input.value.trim() : null);
  });
}
