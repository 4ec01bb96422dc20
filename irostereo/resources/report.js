const table = document.getElementById("authors");
for (const [column, heading] of [...table.tHead.rows[0].cells].entries()) {
  heading.querySelector("button").addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    const order = new Intl.Collator(undefined, { numeric: true }).compare;
    const compare = ([a, b]) => (a.dataset.value ? a.dataset.value - b.dataset.value : order(a.textContent, b.textContent));
    const rows = [...table.tBodies[0].rows].sort((a, b) => sign * compare([a.cells[column], b.cells[column]]));
    for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    table.tBodies[0].append(...rows);
  });
}
// Inside Jupyter's frame a link to "#..." would leave the page, so the script does the scrolling.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  const target = document.getElementById(link.getAttribute("href").slice(1));
  target.open = true;
  target.scrollIntoView();
});
