const { classes, baseline, stages, levels, irony, authors } = JSON.parse(document.getElementById("data").textContent);
const table = document.getElementById("authors");

// Strings become text nodes, so nothing that a user wrote is ever read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const isolated = (text) => element("bdi", {}, text);
const cell = (...children) => element("td", {}, ...children);
const figure = (text) => element("td", { className: "n" }, text);
const whole = new Intl.NumberFormat("en").format;
const percent = (share) => `${Math.round(100 * share)}%`;
const chance = (share) => (share > 0.995 ? ">99%" : share < 0.005 ? "<1%" : percent(share));
const signed = (push, digits = 2) => (push < 0 ? "−" : "+") + Math.abs(push).toFixed(digits);
const rate = (value) => (value >= 10 ? whole(Math.round(value)) : value.toFixed(2));
const count = (posts) => `${whole(posts)} post${posts === 1 ? "" : "s"}`;
const scale = (...parts) => element("span", { className: "scale" }, ...parts);
const stretch = (className, from, to) =>
  element("span", { className, style: `left:${100 * from}%` + (to === undefined ? "" : `;width:${100 * (to - from)}%`) });

// One post

// The browser knows where words end in every script. Each character's sign says how much it spoke for the class.
function marked(text, signs) {
  if (!signs || !Intl.Segmenter) return [text];
  let at = 0;
  const words = Array.from(new Intl.Segmenter(undefined, { granularity: "word" }).segment(text), ({ segment }) => {
    const own = [...signs.slice(at, (at += [...segment].length))];
    const share = own.reduce((sum, sign) => sum + levels.indexOf(sign) - (levels.length - 1) / 2, 0);
    return [segment, segment.trim() ? share : 0];
  });
  const strongest = Math.max(1, ...words.map(([, share]) => Math.abs(share)));
  return words.map(([word, share]) => {
    const strength = Math.abs(share) / strongest;
    const className = `${share > 0 ? "for" : "against"}-${strength > 0.7 ? 2 : 1}`;
    return strength < 0.4 ? word : element("mark", { className }, word);
  });
}

// A post runs the way of its first letter, but a mention, link or mask before that has no say.
function direction(text) {
  const [first = ""] = text.replace(/^RT\b|[@#][\w.#-]+|\[hidden\]|https?:\S+/g, "").match(/\p{L}/u) ?? [];
  return /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]/.test(first) ? "rtl" : "ltr";
}

function quote([push, text, signs, probability]) {
  const figures = [signed(push, Math.abs(push) < 0.1 ? 3 : 2)];
  if (irony) figures.unshift(element("strong", {}, chance(probability)), element("br"));
  return element("li", {}, element("small", {}, ...figures), element("p", { dir: direction(text) }, ...marked(text, signs)));
}

// One author

function sumRows({ target, totals: [[ups, up], [downs, down]], path }) {
  const start = baseline[target];
  const row = (push, ...words) => element("tr", {}, cell(...words), figure(signed(push)));
  return [
    row(start, `before any post (${chance(1 / (1 + Math.exp(-start)))})`),
    row(up, `${count(ups)} for`),
    row(down, `${count(downs)} against`),
    row(start + up + down, element("strong", {}, `in all: ${chance(path.at(-1))} for `, isolated(classes[target]))),
  ];
}

function drawPath(svg, { path, posts }) {
  const counts = [...stages.slice(0, path.length - 1), posts];
  const across = (read) => 42 + (350 * Math.log(read)) / Math.log(posts);
  svg.querySelector("polyline").setAttribute("points", path.map((p, at) => `${across(counts[at])},${96 - 88 * p}`).join(" "));
  for (const read of counts.filter((read) => read === posts || (/^10*$/.test(read) && across(read) < 345))) {
    const tick = svg.appendChild(document.createElementNS(svg.namespaceURI, "text"));
    for (const pair of Object.entries({ x: across(read), y: 112, "text-anchor": "middle" })) tick.setAttribute(...pair);
    tick.textContent = whole(read);
  }
}

function habitRow([name, push, ...rates]) {
  const bar = push > 0 ? stretch("", 0.5, 0.5 + push / 2) : stretch("against", 0.5 + push / 2, 0.5);
  return element("tr", {}, cell(name), cell(scale(bar)), ...rates.map(rate).map(figure));
}

function details(author) {
  if (!author.sides) return element("tr", { className: "details" }, element("td", { colSpan: irony ? 5 : 4 }, "This author has no posts."));
  const row = document.getElementById("details").content.firstElementChild.cloneNode(true);
  const parts = (name) => row.querySelectorAll(`[data-part=${name}]`);
  const [[warning], [marks], [sum], [path], [habits]] = ["unfamiliar", "marks", "sum", "path", "habits"].map(parts);
  for (const name of parts("class")) name.textContent = classes[author.target];
  parts("posts").forEach((list, side) => {
    list.append(...(author.sides[side].length ? author.sides[side].map(quote) : [element("li", { className: "note" }, "None.")]));
  });
  sum.append(...sumRows(author));
  habits.querySelector("tbody").append(...author.habits.map(habitRow));
  warning.hidden = author.status !== "unfamiliar";
  marks.hidden = !row.querySelector("li mark");
  habits.hidden = !author.habits.length;
  path.hidden = author.path.length < 2;
  if (!path.hidden) drawPath(path.querySelector("svg"), author);
  return row;
}

// The table: one body an author, so that an open author's details are sorted and hidden with their row.

function toggle(author) {
  const [row, shown] = author.body.children;
  shown ? shown.remove() : author.body.append(details(author));
  row.classList.toggle("open", !shown);
  row.querySelector("button").setAttribute("aria-expanded", !shown);
}

function shareCell([share = null, low, high] = []) {
  if (share === null) return cell();
  const range = element("small", {}, ` ${Math.round(100 * low)}–${percent(high)}`);
  return cell(scale(stretch("interval", low, high), stretch("point", share)), element("span", { className: "range" }, percent(share), range));
}

const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\u064b-\u065f]/g, "").trim();
for (const author of authors) {
  const labelled = author.status === "ok";
  author.label = labelled ? classes[author.named] : author.status.replace("_", " ");
  author.key = folded(author.id);
  const row = element(
    "tr",
    { className: "author", onclick: () => toggle(author) },
    cell(element("button", { ariaExpanded: "false" }, isolated(author.id))),
    cell(labelled ? isolated(author.label) : element("em", { className: "note" }, author.label)),
    figure(author.sides ? chance(author.confidence) : ""),
    figure(whole(author.posts)),
    ...(irony ? [shareCell(author.share)] : []),
  );
  author.body = element("tbody", {}, row);
}
table.append(...authors.map((author) => author.body));
authors.slice(0, authors.length <= 3 ? 3 : 1).forEach(toggle);

document.getElementById("search").addEventListener("input", ({ target }) => {
  const wanted = folded(target.value).replace(/^@/, "");
  for (const author of authors) author.body.hidden = !author.key.includes(wanted);
  const found = authors.filter((author) => !author.body.hidden);
  document.getElementById("found").textContent = wanted && `${whole(found.length)} of ${whole(authors.length)} authors match`;
  if (found.length === 1 && found[0].body.children.length === 1) toggle(found[0]);
});

const alphabetical = new Intl.Collator(undefined, { numeric: true }).compare;
const orders = {
  id: (a, b) => alphabetical(a.id, b.id),
  label: (a, b) => alphabetical(a.label, b.label),
  confidence: (a, b) => (a.sides ? a.confidence : -1) - (b.sides ? b.confidence : -1),
  posts: (a, b) => a.posts - b.posts,
  share: (a, b) => (a.share?.[0] ?? -1) - (b.share?.[0] ?? -1),
};
for (const button of table.tHead.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    const sign = button.parentNode.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const heading of table.tHead.rows[0].cells) heading.removeAttribute("aria-sort");
    button.parentNode.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    table.append(...[...authors].sort((a, b) => sign * orders[button.value](a, b)).map((author) => author.body));
  });
}
