// Reporting a missed comment, and erasing an author's posts.

import { element, words } from "../playground/elements.js";
import { post } from "./api.js";
import { byId, changed, flagLink, handler, notify } from "./parts.js";

export function prepareForms({ reasons, retention_days }) {
  const choices = reasons.map((value) => {
    const box = element("input", { type: "checkbox", name: "detectors", value });
    return element("label", {}, box, words(value));
  });
  byId("report-detectors").replaceChildren(...choices);
  byId("retention").textContent = retention_days;
}

// `send` gives the message to show. If it fails, what was typed stays.
function onSubmit(form, send) {
  form.onsubmit = handler(async () => {
    const submit = form.querySelector("button");
    submit.disabled = true;
    try {
      notify(await send(new FormData(form)));
      form.reset();
      changed();
    } finally {
      submit.disabled = false;
    }
  });
}

onSubmit(byId("report-form"), async (fields) => {
  const detectors = fields.getAll("detectors");
  if (!detectors.length) throw new Error("Tick what is wrong with it.");
  const optional = (name) => fields.get(name).trim() || undefined;
  const text = fields.get("text");
  if (!text.trim()) throw new Error("Paste the comment's text.");
  const flag = await post("flags", { text, detectors, url: optional("url"), author: optional("author") });
  location.hash = `#flag/${flag.id}`;
  return `Reported as flag ${flag.id}.`;
});

onSubmit(byId("erase-form"), async (fields) => {
  const { flags, jobs, unattributed } = await post("review/erasures", { author: fields.get("author") });
  byId("unattributed").hidden = !unattributed.length;
  byId("unattributed-flags").replaceChildren(...unattributed.map(flagLink));
  return `Flags erased: ${flags}. Pending jobs erased: ${jobs}.`;
});
