// The search box. Its index is a script of its own, which is loaded when it is first needed.
// Users' text only ever becomes text nodes.
"use strict";

const MOST_SHOWN = 100;
const root = document.body.dataset.root;
const box = document.getElementById("search");
const results = document.getElementById("results");
const [summary, list] = results.children;
let items = null;

// search-index.js calls this.
function indexTables(tables) {
  const columns = tables.flatMap((table) =>
    table.columns.map(([name, anchor, description]) => ({
      name,
      text: `${table.text}.${name}`,
      href: `${table.href}#${anchor}`,
      kind: "column",
      colour: "grey",
      description,
    })),
  );
  items = [...tables.map((table) => ({ ...table, name: table.text })), ...columns];
  for (const item of items) {
    item.own = folded(item.name);
    item.about = folded(item.description);
    item.whole = folded(item.text);
  }
  show();
}

function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

// Lower is better, and null is no match. A column is not found by its table's name alone.
function rank(item, words) {
  if (!words.every((word) => item.whole.includes(word) || item.about.includes(word))) return null;
  if ([words.join("_"), words.join(" ")].some((all) => [item.own, item.whole].includes(all))) {
    return 0;
  }
  if (words.every((word) => item.own.includes(word))) return 1;
  if (words.some((word) => item.own.includes(word) || word.includes("."))) return 2;
  return words.some((word) => item.about.includes(word)) ? 3 : null;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function marked(text, words) {
  const plain = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = text.split(new RegExp(`(${plain.join("|")})`, "i"));
  return parts.map((part, number) => (number % 2 ? element("mark", "", part) : part));
}

function row(item, words) {
  const name = element("b", "", ...marked(item.text, words));
  const title = element("span", "", name, " ", element("span", `kind ${item.colour}`, item.kind));
  const link = element("a", "", title, element("span", "brief", ...marked(item.description, words)));
  link.href = root + item.href;
  return link;
}

function show() {
  const words = folded(box.value).split(/\s+/).filter(Boolean);
  const isSearching = words.length > 0 && items !== null;
  results.hidden = !isSearching;
  document.querySelector("main").hidden = isSearching;
  if (!isSearching) return;
  const found = items
    .map((item) => ({ item, rank: rank(item, words) }))
    .filter((match) => match.rank !== null)
    .sort((one, other) => one.rank - other.rank);
  const count = `${found.length || "No"} ${found.length === 1 ? "match" : "matches"}`;
  summary.textContent = found.length > MOST_SHOWN ? `The best ${MOST_SHOWN} of ${count}` : count;
  list.replaceChildren(...found.slice(0, MOST_SHOWN).map((match) => row(match.item, words)));
  window.scrollTo(0, 0);
}

function leave() {
  box.value = "";
  show();
}

function loadIndex() {
  document.head.append(Object.assign(element("script", ""), { src: `${root}search-index.js` }));
}

// A link to a column leads to its lineage.
function openTarget() {
  document.querySelector("tr:target details")?.setAttribute("open", "");
}

box.addEventListener("focus", loadIndex, { once: true });
box.addEventListener("input", show);
if (document.activeElement === box) loadIndex();
// A column of this very page is reached without loading it again.
list.addEventListener("click", (event) => event.ctrlKey || event.metaKey || leave());
window.addEventListener("hashchange", openTarget);
window.addEventListener("load", openTarget);

document.addEventListener("keydown", (event) => {
  const active = document.activeElement;
  if (event.key === "/" && active !== box) box.focus();
  else if (results.hidden) return;
  else if (event.key === "Escape") leave();
  else if (event.key === "Enter" && active === box) list.firstChild?.click();
  else if (event.key === "ArrowDown") (active === box ? list.firstChild : active.nextSibling)?.focus();
  else if (event.key === "ArrowUp" && active !== box) (active.previousSibling ?? box).focus();
  else return;
  event.preventDefault();
});
