// One flag in the queue. It does not name the author: the text is what is judged.

import { element, words } from "../playground/elements.js";
import { highlighted, revealBlame } from "../playground/highlight.js";
import { button, link, moment } from "./parts.js";

const ORIGINS = { report: "reported by a moderator", suggestion: "suggested through Perspective" };

// `decide` is called with the card and the decision.
export function flagCard(flag, decide) {
  const card = element("li", { className: "panel", tabIndex: -1, flag });
  const buttons = {
    open: [
      button("Dismiss", () => decide(card, "dismiss")),
      button("Confirm", () => decide(card, "confirm"), "primary"),
    ],
    confirmed: [button("Reopen", () => decide(card, "undo"))],
    dismissed: [button("Reopen", () => decide(card, "undo"))],
  };
  card.append(
    heading(flag),
    element("div", { className: "post" }, texts(flag)),
    element(
      "div",
      { className: "verdict" },
      element("div", { className: "choices" }, flag.detectors.map((name) => chip(flag, name))),
      element("div", { className: "buttons" }, buttons[flag.status] ?? []),
    ),
    ...flag.decisions.slice(-1).map(lastDecision),
  );
  return card;
}

// The detectors that a confirmation is about, or undefined where there is no choice.
export function chosenDetectors(card) {
  if (!card.querySelector("input")) return undefined;
  const chosen = Array.from(card.querySelectorAll("input:checked"), (box) => box.value);
  if (!chosen.length) throw new Error("Tick what is wrong with the post, or dismiss it.");
  return chosen;
}

// A long post scrolls within its card, and starts at the worst sentence.
export function revealHighlight(card) {
  card.querySelectorAll(".highlighted").forEach(revealBlame);
}

function heading({ source, origin, created_at }) {
  const number = source.number ? ` #${source.number}` : "";
  const name = source.repository ? source.repository + number : (source.url ?? "No thread");
  return element(
    "p",
    { className: "where" },
    link(name, source.url),
    element("span", { className: "note" }, ORIGINS[origin] ?? words(source.event)),
    element("time", { className: "note", dateTime: created_at }, moment(created_at)),
  );
}

function texts(flag) {
  if (!flag.texts) return element("p", { className: "hint" }, "The text has been erased.");
  return Object.entries(flag.texts).map(([field, text]) =>
    element("div", { className: field }, highlighted(text, flag.results[field])),
  );
}

function chip(flag, name) {
  const scores = Object.values(flag.results).flatMap((result) => result[name]?.score ?? []);
  const text = scores.length ? `${words(name)} ${Math.max(...scores).toFixed(2)}` : words(name);
  if (flag.status !== "open" || flag.detectors.length === 1) return element("span", {}, text);
  const box = element("input", { type: "checkbox", checked: true, value: name });
  return element("label", { title: "Untick what does not apply, then confirm" }, box, text);
}

function lastDecision({ decision, detectors, moderator, decided_at }) {
  const confirmed = Object.keys(detectors).filter((name) => detectors[name]).map(words).join(", ");
  const what = { confirm: `Confirmed as ${confirmed}`, dismiss: "Dismissed", undo: "Reopened" };
  const text = `${what[decision]} by ${moderator}, ${moment(decided_at)}`;
  return element("p", { className: "note" }, text);
}
