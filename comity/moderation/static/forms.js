// Reporting a missed comment, and erasing an author's posts.

import { element, words } from "../playground/elements.js";
import { post } from "./api.js";
import { byId, changed, handler, notify } from "./parts.js";

export function prepareForms({ detectors, retention_days }) {
  const choices = detectors.map((value) => {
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
  if (!detectors.length) throw new Error("Tick what should have flagged it.");
  const optional = (name) => fields.get(name).trim() || undefined;
  const text = fields.get("text");
  await post("flags", { text, detectors, url: optional("url"), author: optional("author") });
  return "Reported. It is now among the confirmed flags.";
});

onSubmit(byId("erase-form"), async (fields) => {
  const { flags, jobs } = await post("review/erasures", { author: fields.get("author") });
  return `Flags erased: ${flags}. Pending jobs erased: ${jobs}.`;
});
