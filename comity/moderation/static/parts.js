// What the views share: the notice at the foot of the page, the filters, buttons, links and times.

import { element } from "../playground/elements.js";

export const byId = (id) => document.getElementById(id);

// The filters live in the address, so that a reload or a bookmark keeps them.
export const filter = (name) => new URLSearchParams(location.search).get(name) ?? "";
export const filters = () => ({ repository: filter("repository"), detector: filter("detector") });

// Asks the page to read its counts again.
export const changed = () => dispatchEvent(new Event("changed"));

// Good news fades away. A failure stays until the next notice, or until it is clicked.
export function notify(message, { failed = false } = {}) {
  const notice = element("p", { className: failed ? "failed" : "", onclick: () => notice.remove() }, message);
  byId("notice").replaceChildren(message ? notice : "");
}

// An event handler whose failure is shown.
export function handler(action) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      notify(error.message, { failed: true });
    }
  };
}

// A double click counts once: its second half could land on whatever took the button's place.
export function button(text, action, properties = {}) {
  const onclick = handler((event) => event.detail < 2 && action());
  return element("button", { type: "button", onclick, ...properties }, text);
}

// A button for what cannot be undone. The first click only asks for a second.
export function finalButton(text, action) {
  const onclick = () => (node.textContent === text ? (node.textContent = `${text} for good?`) : action());
  const node = button(text, onclick, { onblur: () => (node.textContent = text) });
  return node;
}

// The address comes from a payload, so it is a link only if it leads to the web.
export function link(text, url) {
  if (!/^https?:\/\//i.test(url ?? "")) return element("span", {}, text);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

export const flagLink = (id) => element("a", { href: `#flag/${id}`, className: "note" }, `Flag ${id}`);

export const moment = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
