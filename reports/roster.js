"use strict";

const roster = document.getElementById("roster");
const body = roster.querySelector("tbody");
const headers = [...roster.querySelectorAll("thead th")];
const search = roster.querySelector("input");
const rows = [...body.rows];
const collator = new Intl.Collator(undefined, { numeric: true });

// Kept with the history entry, so that Back from a report finds the roster as it was left.
const view = { words: "", column: null, sign: 1, ...history.state };

// Whoever types a name from memory leaves out its accents.
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const texts = rows.map((row) =>
  folded(`${row.firstElementChild.textContent} ${row.lastElementChild.textContent}`),
);

function filter() {
  const words = folded(view.words).split(/\s+/);
  rows.forEach((row, index) => {
    row.hidden = !words.every((word) => texts[index].includes(word));
  });
  const shown = rows.filter((row) => !row.hidden).length;
  roster.querySelector("output").value = view.words ? `${shown} of ${rows.length}` : "";
}

function sort() {
  const header = headers[view.column];
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");

  const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const keyed = rows.map((row) => {
    const cell = row.cells[view.column];
    return { row, key: cell.dataset.value ?? cell.textContent };
  });
  // A missing score is not the lowest score, so blanks go last in either direction.
  keyed.sort((a, b) => (a.key === "") - (b.key === "") || view.sign * compare(a.key, b.key));
  // Emptied first: taking rows one by one out of a live table is slow.
  body.replaceChildren();
  body.append(...keyed.map(({ row }) => row));
}

const remember = () => history.replaceState(view, "");

search.addEventListener("input", () => {
  view.words = search.value;
  filter();
  remember();
});

headers.forEach((header, column) => {
  header.querySelector("button").addEventListener("click", () => {
    view.sign = view.column === column ? -view.sign : 1;
    view.column = column;
    sort();
    remember();
  });
});

window.addEventListener("hashchange", remember); // a link within the page makes a new entry

search.value = view.words;
if (view.words) filter();
if (headers[view.column]) sort();
