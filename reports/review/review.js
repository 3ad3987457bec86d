"use strict";

const unsaved = new Set();
const isText = (element) => element.matches("textarea, input[name=comment]");

// The points field takes no letters, so the keys work from there too.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const form = target.closest("form.mark");
  if (key === "Enter" && form && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  } else if (key === "Escape" && form) {
    form.elements.points.focus();
  } else if (!(isText(target) || event.ctrlKey || event.metaKey || event.altKey)) {
    const bound = [...document.querySelectorAll("[data-key]")].find((e) => e.dataset.key === key);
    if (bound && !(target.matches("input") && /\d/.test(key))) {
      event.preventDefault();
      isText(bound) ? bound.focus() : bound.click();
    }
  }
});

for (const button of document.querySelectorAll("[data-comment]")) {
  button.addEventListener("click", () => {
    const { points, comment } = button.form.elements;
    if (!comment.value.includes(button.dataset.comment)) {
      comment.value = `${comment.value}\n${button.dataset.comment}`.trim();
    }
    points.value ||= button.dataset.points;
    points.focus();
    unsaved.add(button.form);
  });
}

document.addEventListener("focusin", ({ target }) => target.name === "points" && target.select());
document.addEventListener("input", (event) => unsaved.add(event.target.form));
document.addEventListener("submit", (event) => unsaved.delete(event.target));
window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
