// A text with the reasons for its verdict marked.

import { element, isAlarming, words } from "./elements.js";

const MARKS = {
  uncivil: "uncivil sentence",
  toxic: "toxic words",
  whole: "judged as a whole",
  quoted: "abuse in a quotation or code",
};

export function highlighted(text, analysis = {}) {
  // Offsets count code points, where JavaScript's strings count UTF-16 units.
  const characters = Array.from(text);
  const spans = outsideCode(analysis.toxicity?.spans ?? [], characters);
  const quoted = (analysis.quoted_spans ?? []).map((span) => ({ ...span, className: "quoted", title: MARKS.quoted, score: -1 }));
  const sentences = [...blamed(analysis), ...quoted].sort((a, b) => a.start - b.start);
  const nodes = cut(0, characters.length, sentences).flatMap(([start, end, sentence]) => {
    const inner = cut(start, end, spans).map(([from, to, span]) => {
      const piece = characters.slice(from, to).join("");
      return span ? element("mark", { className: "toxic" }, piece) : piece;
    });
    if (!sentence) return inner;
    const { className, title, score } = sentence;
    return element("mark", { className, title, score }, inner);
  });
  return element("p", { className: "highlighted", dir: "auto" }, nodes);
}

// The mark of a text's worst sentence, or else of its first toxic word.
export const worstMark = (text) =>
  [...text.querySelectorAll("mark")].sort((a, b) => (b.score ?? 0) - (a.score ?? 0))[0];

// Scrolls a long text, once it is on the page, to its worst part.
export function revealBlame(text) {
  const worst = worstMark(text);
  if (worst) text.scrollTop = worst.offsetTop - text.clientHeight / 4;
}

// Explains the marks that occur in these texts.
export function legend(texts) {
  const used = Object.keys(MARKS).filter((name) => texts.some((text) => text.querySelector(`mark.${name}`)));
  return element("p", { className: "legend" }, used.map((className) => element("span", { className }, MARKS[className])));
}

// Detectors such as discrimination name no sentence. When only they object, all the prose is marked.
function blamed(analysis) {
  const sentences = analysis.incivility?.sentences ?? [];
  const uncivil = sentences.filter(({ label }) => label === "uncivil");
  const objections = Object.values(analysis).filter(isAlarming).map(({ label }) => words(label));
  if (!uncivil.length && !analysis.toxicity?.spans.length && objections.length) {
    return sentences.map((sentence) => ({ ...sentence, className: "whole", title: objections.join(", ") }));
  }
  return uncivil.map((sentence) => {
    const title = `${words(sentence.kind ?? "uncivil")}, ${sentence.score.toFixed(2)}`;
    return { ...sentence, className: "uncivil", title };
  });
}

// A span may run over the inline code between two rude words. Code that is a span by itself stays.
function outsideCode(spans, characters) {
  return spans.flatMap(({ start, end }) => {
    const text = characters.slice(start, end).join("");
    const offset = (index) => start + Array.from(text.slice(0, index)).length;
    const code = Array.from(text.matchAll(/\s*(`+)[^`].*?\1\s*/gs), (match) => ({
      start: offset(match.index),
      end: offset(match.index + match[0].length),
    }));
    const prose = cut(start, end, code).filter(([from, to, range]) => from < to && !range);
    return prose.length ? prose.map(([from, to]) => ({ start: from, end: to })) : { start, end };
  });
}

// Pieces that cover start to end, each with the range that it lies in, if any. Ranges are in order.
function cut(start, end, ranges) {
  const pieces = [];
  let position = start;
  for (const range of ranges) {
    const from = Math.max(range.start, position);
    const to = Math.min(range.end, end);
    if (from >= to) continue;
    pieces.push([position, from], [from, to, range]);
    position = to;
  }
  return [...pieces, [position, end]];
}
