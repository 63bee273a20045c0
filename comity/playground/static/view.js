// What both views do: send a form, then show the latest answer or its error.

import { element } from "./elements.js";

// `answer(signal)` resolves to the nodes to show; `load(example)` fills in the form.
export function connect(view, { answer, examples, load }) {
  const form = view.querySelector("form");
  const result = view.querySelector(".result");
  const error = view.querySelector(".error");
  let pending;

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    pending?.abort();
    const { signal } = (pending = new AbortController());
    result.ariaBusy = "true";
    const outcome = await answer(signal).then((nodes) => ({ nodes }), (failure) => ({ failure }));
    if (signal.aborted) return;
    result.replaceChildren(...(outcome.nodes ?? []));
    error.textContent = outcome.failure?.message ?? "";
    error.hidden = !outcome.failure;
    result.ariaBusy = "false";
    // On a narrow screen the answer is below the form, and on a long form above the button.
    const { top } = result.parentElement.getBoundingClientRect();
    if (top < 0 || top > 0.7 * innerHeight) result.parentElement.scrollIntoView();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });

  for (const [name, example] of Object.entries(examples)) {
    const onclick = () => {
      load(example);
      form.requestSubmit();
    };
    view.querySelector(".examples").append(element("button", { type: "button", onclick }, name));
  }
}
