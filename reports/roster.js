"use strict";

const roster = document.getElementById("roster");
const body = roster.querySelector("tbody");
const headers = [...roster.querySelectorAll("thead th")];
const search = roster.querySelector("input");
const rows = [...body.rows];
const collator = new Intl.Collator(undefined, { numeric: true });

// Whoever types a name from memory leaves out its accents.
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const texts = rows.map((row) =>
  folded(`${row.firstElementChild.textContent} ${row.lastElementChild.textContent}`),
);

search.addEventListener("input", () => {
  const words = folded(search.value).split(/\s+/);
  rows.forEach((row, index) => {
    row.hidden = !words.every((word) => texts[index].includes(word));
  });
  const shown = rows.filter((row) => !row.hidden).length;
  roster.querySelector("output").value = search.value ? `${shown} of ${rows.length}` : "";
});

headers.forEach((header, column) => {
  header.querySelector("button").addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

    const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
    const keyed = rows.map((row) => {
      const cell = row.cells[column];
      return { row, key: cell.dataset.value ?? cell.textContent };
    });
    // A missing score is not the lowest score, so blanks go last in either direction.
    keyed.sort((a, b) => (a.key === "") - (b.key === "") || sign * compare(a.key, b.key));
    // Emptied first: taking rows one by one out of a live table is slow.
    body.replaceChildren();
    body.append(...keyed.map(({ row }) => row));
  });
});
