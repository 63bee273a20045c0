// The view of one comment.

import { CATEGORIES, element, rawResponse, scoreCard, verdictBanner, warnings, words } from "./elements.js";
import { highlighted, legend } from "./highlight.js";
import { call, thresholds } from "./service.js";

const NOTES = {
  tone: "Any tone, friendly or not",
  incivility: "Needless disrespect",
  toxicity: "Insults and any swearing",
  discrimination: "Sex, gender and orientation only",
};
const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
const input = document.querySelector("#text");

export const comment = {
  examples: {
    Rude: [
      "> Could you take another look? The tests pass now.",
      "",
      "Did you even bother to read my last review? Only an idiot would ship this crap.",
      "",
      "The retry loop still holds the lock. Move the call to `kill_child()` below the release.",
    ].join("\n"),
    Blunt: "This is wrong: the parent kills the child before it dumps core, so we are left with a dead lock file. Remove the handler.",
    "Quoted abuse": "> Only an idiot would ship this crap.\n\nLet's keep it friendly, please. Which version are you running?",
  },

  read: () => input.value.toWellFormed(),
  isBlank: (text) => !text.trim(),

  load(text) {
    input.value = text;
  },

  async answer(text, signal) {
    // An operator's own models may not have every detector.
    const offeredIn = await thresholds(signal);
    const detectors = [...Object.keys(NOTES), ...CATEGORIES].filter((name) => name in offeredIn("en"));
    const response = await call("v1/analyze", { texts: [text], detectors }, signal).catch((error) => {
      throw new Error(error.message.replace("texts[0]", "The comment"));
    });
    const [analysis] = response.results;
    // A category gets a card only when it is found.
    const shown = detectors.filter((name) => name in NOTES || analysis[name].label === name);
    const cards = shown.map((name) => {
      const { kind } = analysis[name];
      const note = kind ? `Kind: ${words(kind)}` : (NOTES[name] ?? "A kind of toxicity");
      return scoreCard(name, analysis[name], { note, threshold: offeredIn(analysis.language)[name] });
    });
    const marked = highlighted(text, analysis);
    const isOnlySwearing = !analysis.flagged && analysis.profanity?.label === "profanity";
    return [
      verdictBanner(analysis, isOnlySwearing && element("p", {}, "Swearing at nobody is toxic, but is not flagged.")),
      ...warnings(analysis.warnings),
      analysis.language !== "en" && element("p", { className: "note" }, `Language: ${LANGUAGES.of(analysis.language)}`),
      marked,
      legend([marked]),
      analysis.assessed && element("div", { className: "cards" }, cards),
      rawResponse(response),
    ];
  },
};
