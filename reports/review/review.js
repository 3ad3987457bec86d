"use strict";

const RENEW_EVERY = 30_000; // milliseconds
const UNREACHABLE =
  "The review cannot be reached. If it was started again, open its new address in another tab.";

const unsaved = new Set();
let isSending = false;

const isField = (element) => element.matches("input, textarea");

// Keys are shortcuts only outside the fields, so that no typed word can fire one.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  const form = target.closest("form.mark") ?? document.querySelector("#mark");
  if ((isSending && !isCommand) || (key === "Enter" && event.repeat && !target.matches("textarea"))) {
    event.preventDefault();
  } else if (key === "Enter" && form && (isCommand || target === document.body)) {
    event.preventDefault();
    form.requestSubmit();
  } else if (isField(target)) {
    if (key === "Escape") target.blur();
  } else if (isCommand || event.altKey) {
    if (isCommand && key === "z" && !unsaved.size) document.querySelector("#undo")?.requestSubmit();
  } else if (form && /^[\d.,]$/.test(key)) {
    form.elements.points.focus(); // the key then replaces what is there
  } else {
    const bound = [...document.querySelectorAll("[data-key]")].find((e) => e.dataset.key === key);
    if (bound) {
      event.preventDefault();
      isField(bound) ? bound.focus() : bound.click();
      bound.matches("summary") && bound.blur();
    }
  }
});

// A choice of points, a reused comment, or an earlier mark.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-points]");
  if (!button) return;
  const { form, dataset } = button;
  const { points, comment } = form.elements;
  points.value = dataset.points;
  if ("restore" in dataset) comment.value = dataset.restore;
  if ("comment" in dataset) comment.value = `${ownWords(form)}\n${dataset.comment}`.trim();
  unsaved.add(form);
  document.activeElement.blur();
  if (form.id !== "mark") comment.focus();
});

// The comment field, less any reused comment: the points are those of the one chosen last.
function ownWords(form) {
  const reused = [...form.querySelectorAll("[data-comment]")].map((each) => each.dataset.comment);
  reused.sort((a, b) => b.length - a.length);
  const whole = `\n${form.elements.comment.value}\n`;
  return reused.reduce((text, each) => text.replace(`\n${each}\n`, "\n"), whole).trim();
}

// A form is sent without leaving the page, so that a refusal loses nothing and Back stays sound.
document.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  const form = event.target;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const { next, page, trouble } = await post(form.action, body);
  const part = form.closest("[data-part]");
  const fresh = part && page?.getElementById(part.id);
  if (next) {
    unsaved.delete(form);
    location.assign(next);
    if (!unsaved.size) return; // keys stay off until the next page is there
  } else if (fresh) {
    unsaved.delete(form);
    part.replaceWith(fresh);
    unsaved.add(fresh.querySelector("form.mark"));
    fresh.querySelector("[role=alert]").scrollIntoView({ block: "nearest" });
  } else {
    warn(form, `Not stored. ${trouble}${form.matches(".mark") ? " What you typed is still here." : ""}`);
  }
  isSending = false;
});

async function post(address, body) {
  try {
    const reply = await fetch(address, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });
    if (reply.ok) return { next: reply.headers.get("Location") };
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return { page, trouble: page.getElementById("trouble")?.textContent ?? reply.statusText };
  } catch {
    return { trouble: UNREACHABLE };
  }
}

function warn(form, text) {
  form.querySelector("[role=alert]")?.remove();
  const warning = Object.assign(document.createElement("p"), { className: "flag", textContent: text });
  warning.setAttribute("role", "alert");
  form.prepend(warning);
}

// Keeps the open answer from other markers, and tells early of a review that has stopped.
setInterval(async () => {
  const address = document.querySelector("[data-renew]")?.dataset.renew;
  const { trouble } = address ? await post(address) : {};
  if (trouble) warn(document.querySelector("#mark"), trouble);
}, RENEW_EVERY);

document.addEventListener("focusin", ({ target }) => target.name === "points" && target.select());
document.addEventListener("input", (event) => unsaved.add(event.target.form));
window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
// Back must not bring a page whose marks, or names, are those of an earlier time.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
