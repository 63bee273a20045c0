// What both views do: send a form, show the latest answer or its error, and never lose typed text.

import { element } from "./elements.js";
import { revealBlame } from "./highlight.js";

// `read()` gives the form's content and `load(content)` fills it in; an example is such content.
// `answer(content, signal)` resolves to the nodes to show.
// A form that removes something sends a "removed" event, whose detail is an entry for `undoable`.
export function connect(view, { answer, examples, isBlank, load, read }) {
  const form = view.querySelector("form");
  const result = view.querySelector(".result");
  const error = view.querySelector(".error");
  const status = view.querySelector(".status");
  const undo = view.querySelector(".undo");
  const redo = view.querySelector(".redo");
  const undoable = [];
  // What was typed into an example that was then undone.
  const redoable = [];
  let pending;
  let answered;

  function refresh() {
    const stale = answered !== undefined && !same(answered, read());
    result.classList.toggle("stale", stale);
    result.ariaBusy = String(Boolean(pending));
    const text = pending ? "Working…" : stale ? "Out of date: the text has changed" : "";
    // Or a screen reader would repeat it at every key.
    if (status.textContent !== text) status.textContent = text;
    undo.hidden = undoable.length === 0;
    undo.title = undoable.at(-1)?.label ?? "";
    redo.hidden = redoable.length === 0;
    remember(view.id, read());
  }

  const isTyped = (content) => !isBlank(content) && !Object.values(examples).some((example) => same(example, content));

  function replace(content) {
    const before = read();
    const restore = () => {
      if (isTyped(read())) redoable.push(read());
      load(before);
      form.querySelector("textarea").focus();
    };
    if (isTyped(before)) undoable.push({ label: "Undo: bring back your text", restore });
    load(content);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    pending?.abort();
    const { signal } = (pending = new AbortController());
    const content = read();
    refresh();
    const outcome = await answer(content, signal).then((nodes) => ({ nodes }), (failure) => ({ failure }));
    if (signal.aborted) return;
    pending = undefined;
    answered = outcome.nodes && content;
    result.replaceChildren(...(outcome.nodes ?? []).filter(Boolean));
    error.textContent = outcome.failure?.message ?? "";
    error.hidden = !outcome.failure;
    refresh();
    result.querySelectorAll(".highlighted").forEach(revealBlame);
    // On a narrow screen the answer is below the form, and on a long form above the button.
    const { top } = result.parentElement.getBoundingClientRect();
    if (top < 0 || top > 0.4 * innerHeight) result.parentElement.scrollIntoView();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("input", refresh);
  form.addEventListener("removed", ({ detail }) => {
    undoable.push(detail);
    refresh();
    undo.focus({ preventScroll: true });
  });
  undo.addEventListener("click", () => {
    undoable.pop().restore();
    refresh();
  });
  redo.addEventListener("click", () => {
    replace(redoable.pop());
    form.querySelector("textarea").focus();
    refresh();
  });

  const remembered = recall(view.id);
  if (remembered) load(remembered);

  for (const [name, example] of Object.entries(examples)) {
    const onclick = () => {
      replace(example);
      form.requestSubmit();
    };
    view.querySelector(".examples").append(element("button", { type: "button", onclick }, name));
  }
}

// The tab keeps each form's content through a reload. A browser may refuse: its storage is full or off.
function remember(name, content) {
  try {
    sessionStorage.setItem(name, JSON.stringify(content));
  } catch {}
}

function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {}
}

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
