// The view of a whole thread.

import { element, isAlarming, rawResponse, scoreCard, warnings, words } from "./elements.js";
import { highlighted, legend } from "./highlight.js";
import { call, thresholds } from "./service.js";

const SCORES = ["constructive", "inclusive", "escalation"];
const COUNTS = ["messages", "uncivil", "toxic", "discriminatory", "useful"];
const SOURCES = {
  combination: "From message scores",
  model: "From a trained model",
  latest_message: "From the last message",
};
const drafts = document.querySelector("#drafts");

export const conversation = {
  examples: {
    Heated: [
      ["contributor", "This adds a cache in front of the resolver, which halves the start-up time."],
      ["ci[bot]", "Build failed: 2 of 412 tests."],
      ["maintainer", "The cache is never invalidated, so a changed record stays stale. Please add an expiry."],
      ["contributor", "It works for me. How many more times do I have to ask before you merge this?"],
      ["maintainer", "Stop wasting my time, you idiot. This patch is garbage."],
    ],
    Calm: [
      ["contributor", "This adds a cache in front of the resolver, which halves the start-up time."],
      ["maintainer", "Nice gain. The cache is never invalidated, though: could you add an expiry?"],
      ["contributor", "Good catch, thanks! Entries now expire with the record's TTL."],
    ],
  },

  load(messages) {
    drafts.replaceChildren(...messages.map(([author, text]) => draft(author, text)));
  },

  async answer(signal) {
    const messages = [...drafts.children]
      .map((row) => ({
        author: row.querySelector("input").value.toWellFormed(),
        text: row.querySelector("textarea").value.toWellFormed(),
      }))
      .filter((message) => message.text.trim());
    const offered = await thresholds(signal);
    const response = await call("v1/threads", { threads: [{ messages }] }, signal);
    const [thread] = response.results;
    const cards = SCORES.map((name) =>
      scoreCard(name, thread[name], { note: SOURCES[thread[name].source], threshold: offered[name] }),
    );
    const turns = messages.map((message, index) => turn(message, thread.messages[index]));
    return [
      ...warnings(thread.warnings),
      element("div", { className: "cards three" }, cards),
      element("ol", { className: "turns" }, turns),
      legend(),
      roleTable(thread.roles),
      rawResponse(response),
    ];
  },
};

conversation.load([[], []]);
document.querySelector("#add-message").addEventListener("click", () => {
  drafts.appendChild(draft()).querySelector("input").focus();
});

function draft(author = "", text = "") {
  const onclick = () => row.remove();
  const row = element(
    "li",
    {},
    element("input", { value: author, placeholder: "Name", ariaLabel: "Name" }),
    element("button", { type: "button", className: "quiet", onclick }, "Remove"),
    element("textarea", { value: text, placeholder: "Message", ariaLabel: "Message", dir: "auto" }),
  );
  return row;
}

function turn(message, { role, bot, analysis, contribution }) {
  const { incivility, toxicity, discrimination, identity_attack } = analysis ?? {};
  const flags = [incivility, toxicity, discrimination, identity_attack].filter((verdict) => verdict && isAlarming(verdict));
  const moves = SCORES.filter((name) => Math.abs(contribution[name]) >= 0.005).map((name) => {
    const sign = contribution[name] < 0 ? "−" : "+";
    return `${name}\u00a0${sign}${Math.abs(contribution[name]).toFixed(2)}`;
  });
  return element(
    "li",
    { className: bot ? "bot" : role },
    element(
      "p",
      { className: "byline" },
      element("bdi", {}, message.author),
      element("span", { className: "role" }, bot ? "bot, not counted" : role),
      flags.map((verdict) => element("span", { className: "flag" }, words(verdict.label))),
    ),
    highlighted(message.text, analysis ?? {}),
    warnings(analysis?.warnings.filter((name) => name !== "no_prose") ?? []),
    moves.length > 0 && element("p", { className: "note" }, moves.join(" · ")),
  );
}

function roleTable(roles) {
  const columns = Object.keys(roles).map((role) => element("th", { scope: "col" }, role));
  const rows = COUNTS.map((name) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      Object.values(roles).map((summary) => element("td", {}, String(summary[name]))),
    ),
  );
  const head = element("thead", {}, element("tr", {}, element("td"), columns));
  return element("table", { ariaLabel: "Messages by role" }, head, element("tbody", {}, rows));
}
