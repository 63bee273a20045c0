// A text with its uncivil sentences and toxic spans marked.

import { element, words } from "./elements.js";

export function highlighted(text, analysis) {
  // Offsets count code points, where JavaScript's strings count UTF-16 units.
  const characters = Array.from(text);
  const sentences = (analysis.incivility?.sentences ?? []).filter((s) => s.label === "uncivil");
  const spans = analysis.toxicity?.spans ?? [];

  const nodes = cut(0, characters.length, sentences).flatMap(([start, end, sentence]) => {
    const inner = cut(start, end, spans).map(([from, to, span]) => {
      const piece = characters.slice(from, to).join("");
      return span ? element("mark", { className: "toxic" }, piece) : piece;
    });
    if (!sentence) return inner;
    const title = `${words(sentence.kind ?? "uncivil")}, ${sentence.score.toFixed(2)}`;
    return element("mark", { className: "uncivil", title, score: sentence.score }, inner);
  });
  return element("p", { className: "highlighted", dir: "auto" }, nodes);
}

// Scrolls a long text, once it is on the page, to its worst sentence or else its first toxic word.
export function revealBlame(text) {
  const [worst] = [...text.querySelectorAll("mark")].sort((a, b) => (b.score ?? 0) - (a.score ?? 0));
  if (worst) text.scrollTop = worst.offsetTop - text.clientHeight / 4;
}

export function legend() {
  return element(
    "p",
    { className: "legend" },
    element("span", { className: "uncivil" }, "uncivil sentence"),
    element("span", { className: "toxic" }, "toxic words"),
  );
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
