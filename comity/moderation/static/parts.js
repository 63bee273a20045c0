// What the views share: the notice at the foot of the page, the filters, links and times.

import { element } from "../playground/elements.js";

export const byId = (id) => document.getElementById(id);

export const filters = () => ({
  repository: byId("repository").value,
  detector: byId("detector").value,
});

// Asks the page to read its counts again.
export const changed = () => dispatchEvent(new Event("changed"));

export function notify(message, { failed = false, undoable = false } = {}) {
  byId("notice").hidden = !message;
  byId("notice").classList.toggle("failed", failed);
  byId("message").textContent = message;
  byId("undo").hidden = !undoable;
}

// An event handler whose failure is shown. A refused key also signs the moderator out.
export function handler(action) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      if (error.status === 401) dispatchEvent(new Event("refused"));
      notify(error.message, { failed: true });
    }
  };
}

// A double click counts once: its second half could land on whatever took the button's place.
export function button(text, action, className = "") {
  const onclick = handler((event) => event.detail < 2 && action());
  return element("button", { type: "button", className, onclick }, text);
}

// The address comes from a payload, so it is a link only if it leads to the web.
export function link(text, url) {
  if (!/^https?:\/\//i.test(url ?? "")) return element("span", {}, text);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

export const moment = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
