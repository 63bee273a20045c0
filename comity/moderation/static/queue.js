// The list of flags, one flag at its own address, and the keyboard.

import { get } from "./api.js";
import { Card, decided } from "./card.js";
import { byId, filter, filters, handler } from "./parts.js";

const list = byId("flags");
const status = () => filter("status") || "open";
// The card that the keys act on.
let place = null;
let cursor = null;
// The page that is on its way. An answer to any earlier request is dropped.
let loading = null;
let isSingle = false;
let undoing = Promise.resolve();

function clear(single) {
  [place, cursor, loading, isSingle] = [null, null, null, single];
  decided.length = 0;
  list.replaceChildren();
  byId("more").hidden = byId("no-flags").hidden = true;
  byId("to-queue").hidden = !single;
}

export function showQueue() {
  clear(false);
  return load(get("flags", { ...filters(), status: status() }));
}

export async function showFlag(id) {
  clear(true);
  const [card] = await load(get(`flags/${id}`).then((flag) => ({ flags: [flag], next: null })));
  card?.querySelector(".context summary")?.click();
  focus(card);
}

// Adds a page's flags to the list, and gives their cards.
async function load(request) {
  loading = request;
  const page = await request.catch((error) => {
    if (request === loading) loading = null;
    throw error;
  });
  if (request !== loading) return [];
  [loading, cursor] = [null, page.next];
  const shown = new Set(Array.from(list.children, (card) => card.flag.id));
  const cards = page.flags.filter(({ id }) => !shown.has(id)).map((flag) => new Card(flag));
  list.append(...cards);
  showEnd();
  return cards;
}

async function showMore() {
  if (cursor && !loading) focus((await load(get("flags", { ...filters(), status: status(), cursor })))[0]);
}

function showEnd() {
  const isAnyLeft = Array.from(list.children).some((card) => card.flag.status === status());
  byId("more").hidden = !cursor;
  byId("no-flags").hidden = Boolean(isSingle || cursor || isAnyLeft);
  byId("no-flags").textContent = `No ${status()} flags here.`;
}

function focus(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function next() {
  const card = place ? place.nextElementSibling : list.firstElementChild;
  return card ? focus(card) : showMore();
}

// Moves on without waiting for the answer, so that the next key finds the next card.
function decideAndMoveOn(name) {
  if (press(name) && place.ariaBusy) return next();
}

function press(name) {
  const button = place?.querySelector(`[name=${name}]`);
  button?.click();
  return button;
}

// One at a time. A card leaves `decided` only once it is undone, so after a failure the same one is tried.
function undoLatest() {
  undoing = undoing.catch(() => {}).then(() => {
    const card = decided.at(-1);
    focus(card);
    return card?.decide("undo");
  });
  return undoing;
}

const KEYS = {
  j: next,
  k: () => focus(place?.previousElementSibling ?? list.firstElementChild),
  c: () => decideAndMoveOn("confirm"),
  d: () => decideAndMoveOn("dismiss"),
  h: () => press("hide"),
  u: undoLatest,
  b: () => place?.querySelector(".context summary")?.click(),
  o: () => place?.querySelector(".where a[target]")?.click(),
};

function onKey(event) {
  const key = event.key?.toLowerCase();
  const isForAField = event.target.matches("select, textarea, input:not([type=checkbox])");
  if (!list.checkVisibility() || isForAField || event.ctrlKey || event.metaKey || event.altKey) return;
  // A key that is held down may move through the list, but never decides.
  if (!event.repeat || "jk".includes(key)) return KEYS[key]?.();
}

addEventListener("keydown", handler(onKey));
list.addEventListener("drawn", showEnd);
list.addEventListener("focusin", ({ target }) => {
  place?.removeAttribute("aria-current");
  place = target.closest("flag-card");
  place.ariaCurrent = "true";
});
byId("more").onclick = handler(showMore);
