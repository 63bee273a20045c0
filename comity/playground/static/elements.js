// Building the page's parts. Strings only ever become text nodes, so markup in a comment stays text.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const words = (name) => name.replaceAll("_", " ");

export const CATEGORIES = [
  "insult", "threat", "profanity", "identity_attack", "sexual", "severe_toxicity",
];
const ALARMING = new Set([
  "uncivil", "toxic", "discriminatory", "not_constructive", "not_inclusive", "likely",
  ...CATEGORIES,
]);

export const isAlarming = (verdict) => ALARMING.has(verdict?.label);

// The names of the grades in docs/rubric.md.
const GRADES = ["civil", "edgy", "testy", "uncivil", "abusive", "severe"];

export const severityInWords = (severity) => `Severity ${severity.toFixed(1)} of 5: ${GRADES[Math.round(severity)]}`;

// The one answer that comes before all scores: should a moderator see this?
export function verdictBanner({ assessed, flagged, severity }, ...details) {
  const outcome = !assessed ? "Not assessed" : flagged ? "Flagged for a moderator" : "Not flagged";
  return element(
    "div",
    { className: `outcome ${!assessed ? "unread" : flagged ? "flagged" : "fine"}` },
    element("p", { className: "heading" }, element("strong", {}, outcome), assessed && severityInWords(severity)),
    details.flat(),
  );
}

// A label with its score. The bar has a tick at `threshold`, if that is known.
export function scoreCard(name, verdict, { note, threshold } = {}) {
  const fill = element("span", { className: "fill" });
  fill.style.width = `${100 * verdict.score}%`;
  const bar = element("div", { className: "bar" }, fill);
  if (threshold !== undefined) {
    const tick = element("span", { className: "tick" });
    tick.style.left = `${100 * threshold}%`;
    bar.title = `Threshold ${threshold.toFixed(2)}`;
    bar.append(tick);
  }
  return element(
    "div",
    { id: `score-${name}`, className: isAlarming(verdict) ? "card alarming" : "card" },
    element(
      "div",
      { className: "heading" },
      element("h3", {}, name),
      element("data", { value: verdict.score }, verdict.score.toFixed(2)),
    ),
    element("strong", {}, words(verdict.label)),
    bar,
    note && element("p", { className: "note" }, note),
  );
}

const WARNINGS = {
  no_prose: "There is no prose to judge: only code, quotes, links or nothing at all.",
  unsupported_language: "This was not read: no model covers its language.",
  partly_unsupported_language: "Part of this was not read: no model covers its language.",
  quoted_abuse: "A quotation or a code block holds abuse. It is not counted against the author.",
  no_messages: "No message is a person's, so there is nothing to judge.",
  missing_authors: "A message without a name counts as a reviewer's, unless it is the first.",
};

export const warning = (text) => element("p", { className: "warning" }, text);
export const warnings = (names) => names.map((name) => warning(WARNINGS[name] ?? words(name)));

export function rawResponse(response) {
  return element(
    "details",
    {},
    element("summary", {}, "Response as JSON"),
    element("pre", {}, JSON.stringify(response, null, 2)),
  );
}
