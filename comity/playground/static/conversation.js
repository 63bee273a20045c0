// The view of a whole thread.

import { element, isAlarming, rawResponse, scoreCard, warning, warnings, words } from "./elements.js";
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

  read: () =>
    [...drafts.children].map((row) =>
      ["input", "textarea"].map((field) => row.querySelector(field).value.toWellFormed()),
    ),
  isBlank: (rows) => !rows.flat().join("").trim(),

  load(rows) {
    drafts.replaceChildren(...rows.map(([author, text]) => draft(author, text)));
  },

  async answer(rows, signal) {
    const all = rows.map(([author, text], index) => ({ author: author.trim() || undefined, text, number: index + 1 }));
    const written = all.filter(({ text }) => text.trim());
    if (written.length === 0) throw new Error("Write at least one message first.");
    const messages = written.map(({ author, text }) => ({ author, text }));
    const offered = (await thresholds(signal))("en");
    // The first row names the author even without a text, as in a pull request with no description.
    const request = { threads: [{ author: all[0].author, messages }] };
    const response = await call("v1/threads", request, signal).catch((error) => {
      throw new Error(inThePagesWords(error.message, written));
    });
    const [thread] = response.results;
    const cards = SCORES.map((name) =>
      scoreCard(name, thread[name], { note: SOURCES[thread[name].source], threshold: offered[name] }),
    );
    const turns = messages.map((message, index) => turn(message, thread.messages[index]));
    return [
      ...warnings(thread.warnings),
      !all[0].author && written[0] !== all[0] &&
        warning(`The first row is empty, so whoever wrote message ${written[0].number} counts as the author.`),
      !thread.warnings.includes("no_messages") && element("div", { className: "cards three" }, cards),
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

// The service names the fields of its request, which leaves out the empty rows.
function inThePagesWords(error, written) {
  return error
    .replace(/threads\[0\]\.messages\[(\d+)\](?:\.(\w+))?/, (_, index, field) =>
      `${field === "author" ? "The name of message" : "Message"} ${written[index].number}`,
    )
    .replace("threads[0].author", "The name of message 1")
    .replace(/^the texts have(.*)\. Send them.*/, "The messages have$1.")
    .replace(/^threads has/, "The conversation has");
}

function draft(author = "", text = "") {
  const onclick = (event) => {
    // The second click of a double click lands on the row that has moved up.
    if (event.detail <= 1) remove(row);
  };
  const row = element(
    "li",
    {},
    element("input", { value: author, placeholder: "Name", ariaLabel: "Name" }),
    element("textarea", { value: text, placeholder: "Message", ariaLabel: "Message", dir: "auto" }),
    element("button", { type: "button", className: "quiet", onclick }, "Remove"),
  );
  return row;
}

function remove(row) {
  const place = [...drafts.children].indexOf(row);
  const restore = () => {
    drafts.insertBefore(row, drafts.children[place] ?? null).querySelector("textarea").focus();
  };
  row.remove();
  const detail = { label: `Undo: bring back message ${place + 1}`, restore };
  drafts.dispatchEvent(new CustomEvent("removed", { bubbles: true, detail }));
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
