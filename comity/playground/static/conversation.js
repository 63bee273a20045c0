// The view of a whole thread.

import {
  element, isAlarming, rawResponse, scoreCard, severityInWords, verdictBanner, warning, warnings, words,
} from "./elements.js";
import { highlighted, legend, worstMark } from "./highlight.js";
import { call, thresholds } from "./service.js";

const SCORES = ["constructive", "inclusive", "escalation"];
const COUNTS = ["messages", "flagged", "toxic", "discriminatory", "useful"];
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
    renumber();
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
    const judged = written.map((row, index) => ({ ...row, ...thread.messages[index] }));
    const turns = judged.map(turn);
    return [
      worstFirst(thread, judged),
      ...warnings(thread.warnings),
      !all[0].author && written[0] !== all[0] &&
        warning(`The first row is empty, so whoever wrote message ${written[0].number} counts as the author.`),
      thread.assessed && element("div", { className: "cards three" }, cards),
      element("ol", { className: "turns" }, turns),
      legend(turns),
      thread.assessed && roleTable(thread.roles),
      rawResponse(response),
    ];
  },
};

conversation.load([[], []]);
document.querySelector("#add-message").addEventListener("click", () => {
  drafts.appendChild(draft()).querySelector("input").focus();
  renumber();
});

// Errors and verdicts name a message by this number.
function renumber() {
  drafts.querySelectorAll(".number").forEach((number, index) => (number.textContent = index + 1));
}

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
    element("span", { className: "number" }),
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
    renumber();
  };
  row.remove();
  renumber();
  const detail = { label: `Undo: bring back message ${place + 1}`, restore };
  drafts.dispatchEvent(new CustomEvent("removed", { bubbles: true, detail }));
}

// A conversation's verdict is that of its worst message, whose worst sentence is quoted.
function worstFirst(thread, messages) {
  const labels = (analysis) => Object.values(analysis).filter(isAlarming).length;
  const byHarm = ({ analysis: a }, { analysis: b }) => b.flagged - a.flagged || b.severity - a.severity || labels(b) - labels(a);
  const [worst] = messages.filter(({ analysis }) => analysis?.assessed).sort(byHarm);
  if (!worst?.analysis.flagged) return verdictBanner(worst?.analysis ?? thread);
  const sentence = worstMark(highlighted(worst.text, worst.analysis))?.textContent ?? worst.text;
  const quote = element("q", { dir: "auto" }, sentence);
  return verdictBanner(worst.analysis, element("p", { className: "worst" }, `Worst is message ${worst.number}: `, quote));
}

function turn({ number, author, text, role, bot, analysis, contribution }) {
  const labels = Object.values(analysis ?? {}).filter(isAlarming).map(({ label }) => words(label));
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
      element("span", { className: "number" }, String(number)),
      element("bdi", {}, author),
      element("span", { className: "role" }, bot ? "bot, not counted" : role),
      analysis?.flagged && element("span", { className: "flag", title: severityInWords(analysis.severity) }, "flagged"),
      analysis?.assessed === false && element("span", { className: "tag" }, "not assessed"),
      labels.map((label) => element("span", { className: "tag" }, label)),
    ),
    highlighted(text, analysis),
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
