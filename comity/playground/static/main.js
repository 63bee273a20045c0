import { comment } from "./comment.js";
import { conversation } from "./conversation.js";
import { thresholds } from "./service.js";
import { connect } from "./view.js";

const views = { comment, conversation };
const section = (name) => document.querySelector(`#${name}-view`);
const current = () => (location.hash === "#conversation" ? "conversation" : "comment");

function showCurrent() {
  for (const name of Object.keys(views)) {
    section(name).hidden = name !== current();
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current() ? "page" : null;
  }
}

for (const [name, view] of Object.entries(views)) connect(section(name), view);
addEventListener("hashchange", showCurrent);
showCurrent();

document.querySelector("#key").addEventListener("keydown", (event) => {
  if (event.key === "Enter") section(current()).querySelector("form").requestSubmit();
});
// Only to show the key field at once where one is needed. A real request reports any failure.
thresholds().catch(() => {});
