// "Try it": sends a typed record to /predict, and shows the answer.

import { byId, html, show } from "./dom.js";
import { explained } from "./explanation.js";

const form = byId("try");
let recent = null;
let offered = false;

/** The first event seen becomes the example, so that nobody has to type field names. */
export function offerExample(state) {
  recent = state.feed.find((entry) => entry.record)?.record ?? null;
  form.recent.hidden = !recent;
  if (recent && !offered && !form.record.value && document.activeElement !== form.record) useRecent();
}

function useRecent() {
  form.record.value = JSON.stringify(JSON.parse(recent), null, 2);
  offered = true;
  show("answer");
}

async function predict(event) {
  event.preventDefault();
  const problem = (text) => html("p", { class: "banner error" }, text);
  try {
    const response = await fetch("predict", { method: "POST", body: form.record.value });
    const answer = await response.json();
    show("answer", response.ok ? explained(answer) : problem(`No prediction: ${answer.detail}`));
  } catch {
    show("answer", problem("The server does not answer."));
  }
}

form.recent.addEventListener("click", useRecent);
form.addEventListener("submit", predict);
